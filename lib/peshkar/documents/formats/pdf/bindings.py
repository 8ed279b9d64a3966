"""Faster bindings of the pdfium functions that are called for each object, line or number.

pypdfium2's bindings check the type of each pointer and release the interpreter lock, which takes
longer than these functions do. The bindings here take and return addresses as integers.
"""

from ctypes import PYFUNCTYPE, c_int, c_void_p, cast
from typing import Any

import pypdfium2.raw as raw


def get_address(pointer: Any) -> int:
    return cast(pointer, c_void_p).value or 0


def _bind_function(function: Any, result_type: Any, *argument_types: Any) -> Any:
    return PYFUNCTYPE(result_type, *argument_types)(get_address(function))


get_page_object = _bind_function(raw.FPDFPage_GetObject, c_void_p, c_void_p, c_int)
get_render_mode = _bind_function(raw.FPDFTextObj_GetTextRenderMode, c_int, c_void_p)
get_fill_colour = _bind_function(raw.FPDFPageObj_GetFillColor, c_int, *[c_void_p] * 5)
get_character_box = _bind_function(raw.FPDFText_GetLooseCharBox, c_int, c_void_p, c_int, c_void_p)
