# make          builds the plugin, $(OUT)/libumat_backend_$(NAME).so
# make check    runs the conformance suite on it, with any OPTIONS
# make wheel    builds a Python package that holds it
# make kernels  builds the second example, which needs OpenCL's headers and loader

NAME = example
OUT ?= build
# The folder with umat_hal.h: this one, the archive's or the repository's.
INCLUDE ?= $(dir $(firstword $(wildcard umat_hal.h ../include/umat_hal.h ../../hal-api/include/umat_hal.h)))
UMAT ?= $(firstword $(wildcard ../bin/umat) umat)
PYTHON ?= python3
CFLAGS ?= -O2 -g -Wall -Wextra -pedantic
LDLIBS =

ifeq ($(wildcard $(INCLUDE)/umat_hal.h),)
$(error umat_hal.h was not found: copy it here, or name its folder with INCLUDE=)
endif

# Name another file here to check or pack a plugin that was built some other way.
PLUGIN = $(OUT)/libumat_backend_$(NAME).so
FLAGS = -std=c99 -shared -fPIC -fvisibility=hidden -pthread -I$(INCLUDE) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS)

$(OUT)/libumat_backend_$(NAME).so: $(wildcard src/* Makefile) $(INCLUDE)/umat_hal.h | $(OUT)
	$(CC) $(FLAGS) -DBACKEND_NAME='"$(NAME)"' $(filter %.c,$^) -o $@ $(LDLIBS)

$(OUT)/libumat_backend_jit.so: kernels/jit.c $(INCLUDE)/umat_hal.h | $(OUT)
	$(CC) $(FLAGS) -DBACKEND_NAME='"jit"' $< -o $@ -lOpenCL

$(OUT):
	mkdir -p $@

kernels: $(OUT)/libumat_backend_jit.so

check: $(PLUGIN)
	$(UMAT) conform --plugin $(PLUGIN) $(OPTIONS)

# The wheel needs no particular Python, but it does need this platform.
PLATFORM ?= $(shell $(PYTHON) -c "import sysconfig; print(sysconfig.get_platform())")
wheel: $(PLUGIN)
	rm -rf $(OUT)/package
	mkdir -p $(OUT)/package/umat_backend_$(NAME)
	cp $(PLUGIN) $(OUT)/package/umat_backend_$(NAME)
	sed 's/@NAME@/$(NAME)/g' pyproject.toml.in > $(OUT)/package/pyproject.toml
	$(PYTHON) -m pip wheel --no-deps --wheel-dir $(OUT) \
	    --config-settings=--build-option=--plat-name=$(PLATFORM) $(abspath $(OUT))/package

clean:
	rm -rf $(OUT)

.PHONY: kernels check wheel clean
