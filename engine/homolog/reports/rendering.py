"""What the HTML pages share: the templates, which escape all text, and pictures inside the page."""

import base64
import io

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from homolog.arrays import Pixels

PAGES = Environment(
    loader=PackageLoader("homolog.reports"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)


def embedded_jpeg(pixels: Pixels) -> str:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=88, subsampling=0)
    return base64.b64encode(buffer.getvalue()).decode()
