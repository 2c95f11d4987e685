"""``tsdiscrim export``."""

import math
from argparse import Namespace

from tsdiscrim.cli.arguments import given_file_options
from tsdiscrim.cli.export_check import check_classifier, check_detector
from tsdiscrim.cli.inputs import read_for
from tsdiscrim.cli.options import refuse
from tsdiscrim.data.rates import Rate
from tsdiscrim.exporting.classifier.weights import Rounded
from tsdiscrim.exporting.export import Export, check_exportable, plan, translate, write_firmware
from tsdiscrim.exporting.firmware import KILOBYTE
from tsdiscrim.exporting.host import find_compiler
from tsdiscrim.storing.model_file import load_model
from tsdiscrim.support.text import printable

_FREE_ON_A_MEGA = 7600  # bytes, beside Arduino's core


def run(args: Namespace) -> int:
    """Write a model as C, say what it needs, and perhaps compare it with Python."""
    model = load_model(args.model)
    check_exportable(model)
    if args.check is not None:  # refused before any file is written
        compiler = find_compiler()
        reading = read_for(model, args.check, args)
    else:
        refuse(
            given_file_options(args), "says how to read the series of --check, which is not given"
        )
    count_sizes = [size for sizes in args.count_sizes for size in sizes]
    planned = plan(model, args.length, args.max_flash, count_sizes or None)
    firmware = translate(planned)
    export = write_firmware(firmware, args.out, args.name, args.format)

    print(printable(f"Wrote {export.header} and {export.source}"))
    if args.format == "arduino":
        print(printable(f"{args.out} is an Arduino library, with the example {args.name}_serial."))
        verdict = "" if firmware.avr_ram_bytes <= _FREE_ON_A_MEGA else ", too much for a Mega"
        size = firmware.avr_ram_bytes / KILOBYTE
        print(f"RAM of the example on an AVR: about {size:.1f} kB{verdict}")
    rate = model._fitted_schema().rate
    if isinstance(planned, Rounded):
        print(f"Views: {export.n_views} of {len(model._core.views_)}")
        _describe(export, f"up to {export.length} time steps", rate)
        if args.check is not None:
            is_budgeted = args.max_flash is not None
            check_classifier(model, planned.program, is_budgeted, export, reading, compiler)
    else:
        print(f"Views: {export.n_views} in each of {len(planned.spans)} spans")
        _describe(export, "one time step at a time", rate)
        if rate is not None:
            print("Left out, as the C has no clock: alarms for no data, and by the week")
        if args.check is not None:
            check_detector(model, planned, export, reading, compiler)
    return 0


def _describe(export: Export, takes: str, rate: Rate | None) -> None:
    print(f"Input: {takes}{'' if rate is None else f', with {rate}'}")
    flash = math.ceil(10 * export.flash) / 10  # so that it will do as a budget
    print(f"Flash: {flash:.1f} kB, code and tables on a Cortex-M4F")
    print(f"RAM: {export.ram:.1f} kB, state and stack")
