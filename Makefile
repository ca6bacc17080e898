# Every target uses .venv, and makes it if it is missing. `make test VENV=` uses the active environment instead.
PYTHON ?= python3
VENV ?= .venv
SEED ?= 1
OUTPUT_DIR ?= outputs
SCALE ?= paper

ifneq ($(VENV),)
RUNS := $(VENV)/.runs
READY := $(VENV)/.installed
BIN := $(abspath $(VENV))/bin
endif
RUN := PATH="$(if $(BIN),$(BIN):)$$PATH"

.PHONY: quickstart test setup lab docs export lint export-check slow-test release-check ship publish gpu-check

quickstart: $(RUNS)
	$(RUN) papermill nbs/reproduce.ipynb --no-progress-bar -p study quickstart -p device "$(or $(DEVICE),cpu)" -p seed "$(SEED)" -p output_dir "$(OUTPUT_DIR)"

test: export-check lint
	$(RUN) bash .ci/notebooks nbs

setup: $(READY)

lab: $(RUNS)
	$(RUN) jupyter lab --ServerApp.root_dir=. --LabApp.app_settings_dir=tools/lab $(LAB_OPTIONS) nbs/index.ipynb

docs: $(READY)
	$(RUN) python tools/build_site.py

# After editing a notebook: format it, strip its run counts, and regenerate foavis/.
export: $(READY)
	$(RUN) python tools/stamp_address.py
	$(RUN) python tools/link_lessons.py
	$(RUN) ruff format
	$(RUN) nbdev_clean
	$(RUN) nbdev_export

lint: $(READY)
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) ruff check --isolated --select F foavis
	$(RUN) mypy
	$(RUN) lint-imports

export-check: $(READY)
	$(RUN) bash .ci/export-check
	$(RUN) python tools/stamp_address.py --check
	$(RUN) python tools/link_lessons.py --check

# FOAVIS_SAMPLES may name a folder of real data: see docs/development.md.
slow-test: $(READY)
	$(RUN) bash .ci/notebooks nbs "slow$(if $(FOAVIS_SAMPLES), realdata)"

release-check: $(READY)
	@test -n "$(FOAVIS_SAMPLES)" || { echo "Set FOAVIS_SAMPLES: see docs/development.md."; exit 1; }
	$(RUN) bash .ci/notebooks nbs/checks release

# For maintainers: see docs/development.md.
ship: $(READY)
	$(RUN) python tools/ship.py "$(DATA_DIR)" "$(OUTPUT_DIR)"

publish: $(READY)
	$(RUN) python tools/publish.py "$(STUDY)" "$(DATA_DIR)" "$(OUTPUT_DIR)"

# For anyone with a GPU. DATA_DIR may hold real data. SCALE=smoke DEVICE=cpu tries the script itself.
gpu-check: $(RUNS)
	$(RUN) python nbs/checks/gpu_check.py --scale "$(SCALE)" --device "$(or $(DEVICE),cuda)" $(if $(DATA_DIR),--data-dir "$(DATA_DIR)")

$(VENV)/.runs: requirements.txt pyproject.toml
	test -d "$(VENV)" || $(PYTHON) -m venv "$(VENV)"
	"$(VENV)/bin/python" -m pip install -r requirements.txt
	touch "$@"

$(VENV)/.installed: requirements-dev.txt $(VENV)/.runs
	"$(VENV)/bin/python" -m pip install -r requirements-dev.txt
	touch "$@"
