# `make repro` and `make test` each set up all that they need, in .venv.
PYTHON ?= $(shell command -v python3.11 || command -v python3)
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export DVC_NO_ANALYTICS := 1

.PHONY: repro test lint benchmarks install libraries

repro: install .venv/weights
	HF_HUB_OFFLINE=1 .venv/bin/dvc repro
	@echo; cat results/tables.md; echo; echo "The report is in results/report.html"

test: lint
	.venv/bin/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: install
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

benchmarks: install
	.venv/bin/python -m benchmarks

install: libraries .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info[:2] != (3, 11))' || \
		{ echo "Error: bpy needs Python 3.11. Install it, then run: make PYTHON=python3.11" >&2; exit 1; }
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	@touch $@

# The pretrained weights that the pipelines use, so that they run offline.
.venv/weights: pipelines/blender/params.yaml | .venv/installed
	.venv/bin/hf download --quiet timm/resnet18.a1_in1k model.safetensors
	.venv/bin/hf download --quiet $$(sed -n 's/^ *pretrained: //p' $<) --include '*.json' --include '*.safetensors' --include '*.model' --include '*.txt'
	@touch $@

# What bpy and OpenCV load on Linux, as library:Debian package.
LIBRARIES := libXrender.so.1:libxrender1 libXi.so.6:libxi6 libxkbcommon.so.0:libxkbcommon0 libSM.so.6:libsm6 \
	libGL.so.1:libgl1 libXfixes.so.3:libxfixes3 libglib-2.0.so.0:libglib2.0-0

libraries:
	@[ "$$(uname)" = Linux ] || exit 0; \
	missing=; for pair in $(LIBRARIES); do \
		PATH="$$PATH:/sbin" ldconfig -p | grep -qF "$${pair%:*}" || missing="$$missing $${pair#*:}"; done; \
	[ -n "$$missing" ] || exit 0; \
	if [ "$$(id -u)" = 0 ] && command -v apt-get > /dev/null; then \
		apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $$missing; \
	else echo "Error: system libraries are missing. Install them, as with: sudo apt-get install$$missing" >&2; exit 1; fi
