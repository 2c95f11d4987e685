"""A model as a library that the Arduino IDE and PlatformIO take."""

from string import Template

from tsdiscrim._version import __version__
from tsdiscrim.exporting.firmware import Firmware
from tsdiscrim.exporting.sources import TITLE, read_runtime, write_sources

_TAKEN_NAMES = {
    *("binary", "client", "eeprom", "ethernet", "hardwareserial", "hid", "ipaddress", "keyboard"),
    *("mouse", "new", "print", "printable", "sd", "server", "servo", "softwareserial", "spi"),
    *("stepper", "stream", "udp", "wifi", "wire", "wstring"),
}
_SENTENCES = {
    "classifier": "Classifies a sensor's samples.",
    "detector": "Raises alarms when a sensor's samples depart from normal running.",
}


def write_library(firmware: Firmware, name: str) -> dict[str, str]:
    """Return the text of each of the library's files, by its path."""
    if name.lower() in _TAKEN_NAMES:
        raise ValueError(f"Arduino has a {name}.h of its own; choose another name.")
    fields = {"name": name, "version": __version__, "sentence": _SENTENCES[firmware.kind]}
    properties = Template(read_runtime("arduino", "library.properties", name)).substitute(fields)
    answering = {"answering.inc": read_runtime("arduino", f"{firmware.kind}.inc", name).rstrip()}
    sketch = read_runtime("arduino", "serial.ino", name, answering)
    return {
        "library.properties": f"# {TITLE}\n{properties}",
        **{f"src/{file}": text for file, text in write_sources(firmware, name).items()},
        f"examples/{name}_serial/{name}_serial.ino": f"/* {TITLE} */\n\n{sketch}",
    }
