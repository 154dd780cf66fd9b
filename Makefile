# With ROS 2 sourced, .venv sits on top of it and keeps its NumPy, which cv_bridge and the message
# packages were built for. Without, .venv gets the ROS 2 wheels, and if possible the Python of
# .python-version, which is the newest that they are built for.
ifdef ROS_DISTRO
PYTHON ?= python3
VENV_FLAGS = --system-site-packages
KEEP_NUMPY = $$(.venv/bin/pip list --format freeze | grep -i '^numpy==')
EXTRAS = test
else
PYTHON ?= $(or $(shell command -v python$(file <.python-version)),python3)
EXTRAS = standalone,test
endif
READY = .venv/ready-$(or $(ROS_DISTRO),standalone)
MICROMAMBA ?= micromamba

.PHONY: benchmark demo gazebo harmonic sim test venv world

demo: $(READY)
	.venv/bin/xtree demo

sim: $(READY) gazebo
	.venv/bin/xtree sim

# Gazebo Ionic for `xtree sim`. Harmonic has no Python bindings, and serves only one test.
gazebo: .gazebo/ionic/ready
harmonic: .gazebo/harmonic/ready
.gazebo/ionic/ready: PACKAGES = gz-sim9 gz-transport14-python gz-msgs11-python
.gazebo/harmonic/ready: PACKAGES = gz-sim8

.gazebo/%/ready:
	@command -v $(MICROMAMBA) >/dev/null || { echo "Gazebo comes from conda-forge. Install \
	micromamba (https://mamba.readthedocs.io), or add MICROMAMBA=conda or MICROMAMBA=mamba."; exit 1; }
	rm -rf $(@D)
	$(MICROMAMBA) create --yes --prefix "$(CURDIR)/$(@D)" --override-channels -c conda-forge $(PACKAGES)
	touch $@

world: $(READY)
	.venv/bin/python sim/scripts/make_house.py

# The tests spend much of their time waiting for nodes, so three run at once even on two cores.
test: .venv/all-tested
	.venv/bin/python -m pytest --numprocesses 3 --dist loadfile

# The main speed figures of the docs: make benchmark DATA=FOLDER
benchmark: $(READY)
	.venv/bin/pip install -e '.[benchmarks]'
	.venv/bin/python -m benchmarks speed "$(DATA)"
	.venv/bin/python -m benchmarks places.full_map "$(DATA)"
	.venv/bin/python -m benchmarks node "$(DATA)"
	.venv/bin/python -m benchmarks recordings "$(DATA)"
	.venv/bin/python -m benchmarks views "$(DATA)"
	.venv/bin/python -m benchmarks surfaces "$(DATA)" --only cost
	.venv/bin/python -m benchmarks node_camera --size 1920x1080

venv: $(READY)

# A .venv that was made for another ROS 2 is emptied first. Ubuntu 22.04's pip and setuptools would
# follow setup.cfg, which is for colcon, and put the commands in .venv/lib.
$(READY): setup.py
	$(PYTHON) -m venv $(VENV_FLAGS) $(if $(filter-out $@,$(wildcard .venv/ready-*)),--clear) .venv
	.venv/bin/python -m pip install --quiet 'pip>=23'
	.venv/bin/pip install --use-pep517 -e '.[$(EXTRAS)]' $(KEEP_NUMPY)
	touch $@

# The optional parts that the tests cover, and that the demo does not need.
.venv/all-tested: $(READY)
	.venv/bin/pip install --quiet --use-pep517 -e '.[estimators,dask]' $(KEEP_NUMPY)
	touch $@
