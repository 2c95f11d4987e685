"""``tsdiscrim compare``."""

from argparse import Namespace

from tsdiscrim.cli.outputs import PICTURE, REPORT, check_kind, check_outputs
from tsdiscrim.cli.printing import write_picture
from tsdiscrim.evaluation.comparing import compare


def run(args: Namespace) -> int:
    """Rank the models in some result files, and perhaps draw them."""
    check_outputs([args.plot, args.report], [*args.results, args.published])
    check_kind(args.plot, PICTURE)
    check_kind(args.report, REPORT)
    if args.scatter and args.plot is None:
        raise ValueError("--scatter says what --plot draws, so it needs that.")
    comparison = compare(args.results, published=args.published)
    print(comparison)
    if args.plot is not None:
        ax = comparison.plot_scatter(*args.scatter) if args.scatter else comparison.plot()
        write_picture(ax, args.plot)
    if args.report is not None:
        comparison.to_html(args.report)
    return 0
