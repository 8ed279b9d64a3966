# Three images: `service` (gateway, workers and file readers), `triton` and `triton-gpu`.
FROM python:3.15.1-slim-trixie AS base
ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 \
    PESHKAR_CACHE=/opt/peshkar
RUN useradd --uid 10001 --no-create-home peshkar
RUN --mount=target=/source pip install "/source[triton]"
ENTRYPOINT ["peshkar"]

# Triton's model processes embed Debian's own Python.
FROM base AS triton
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3.13 libpython3.13 \
    && rm -rf /var/lib/apt/lists/* \
    && peshkar triton --install --device cpu --python /usr/bin/python3.13
USER 10001
CMD ["triton"]

# The model processes embed the image's Python 3.12. The supervisor has a Python 3.15 of its own.
FROM nvcr.io/nvidia/tritonserver:26.11-py3 AS triton-gpu
ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_BREAK_SYSTEM_PACKAGES=1 UV_NO_CACHE=1 \
    UV_PYTHON_INSTALL_DIR=/opt/python UV_TOOL_DIR=/opt/tools UV_TOOL_BIN_DIR=/usr/local/bin
RUN useradd --uid 10001 --no-create-home peshkar
RUN --mount=target=/source pip install uv \
    && uv tool install --python 3.15 "/source[gpu,triton]" \
    && peshkar triton --fill /tmp/repository --device cuda \
    && pip install --requirement /tmp/repository/requirements.txt \
    && rm -r /tmp/repository
USER 10001
ENTRYPOINT ["peshkar"]
CMD ["triton"]

FROM base AS service
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tesseract-ocr \
    && rm -rf /var/lib/apt/lists/*
USER 10001
CMD ["serve"]
