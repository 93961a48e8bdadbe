# The package with its library, for PYTHONPATH=build/python. pip builds its own: see wheel_hook.py.
PYTHON_PACKAGE := $(BUILD)/python/thneed
PYTHON_FILES := $(patsubst python/thneed/%,$(PYTHON_PACKAGE)/%,$(wildcard python/thneed/*.py python/thneed/py.typed))

all: $(PYTHON_FILES) $(PYTHON_PACKAGE)/libthneed.so

$(PYTHON_FILES): $(PYTHON_PACKAGE)/%: python/thneed/%
	@mkdir -p $(@D) && cp $< $@

$(PYTHON_PACKAGE)/libthneed.so: | $(BUILD)/libthneed.so.0
	@mkdir -p $(@D) && ln -sf ../../libthneed.so.0 $@

wheel: deps ## build a Python wheel in the build folder, with the library, the shim and the commands
	@scripts/deps.sh wheel
	$(PYTHON) -m pip wheel --quiet --no-deps --wheel-dir $(BUILD) .

.PHONY: wheel
