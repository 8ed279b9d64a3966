PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(CURDIR)/.tools/bin:$(PATH)

.PHONY: run test lint proto

run: .venv/.run  ## Start the service and stream the example judgment through it
	$(BIN)/python examples/demo.py

test: .venv/.dev  ## Run every test, against a real Redis, Triton and model
	scripts/install-tools
	$(BIN)/peshkar triton --install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint
	fresh=$$(mktemp -d) && $(MAKE) proto OUT=$$fresh && \
	  diff -r -x '*.proto' -x py.typed -x __pycache__ $$fresh proto && rm -r $$fresh

OUT ?= proto
proto:  ## Generate the code for the .proto files
	$(BIN)/python -m grpc_tools.protoc -I proto --python_out=$(OUT) --mypy_out=quiet:$(OUT) \
	  proto/peshkar/v1/*.proto
	$(BIN)/python -m grpc_tools.protoc -I proto --grpc_python_out=$(OUT) \
	  --mypy_grpc_out=quiet:$(OUT) proto/peshkar/v1/annotator.proto

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --no-compile --editable '.[dask,dev,s3,train,triton]'
	touch $@ .venv/.run
