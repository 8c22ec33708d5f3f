# The README's commands. Each installs the packages that it needs, through sudo where it must.

.PHONY: build test lint e2e demo clean

build:
	@scripts/install-packages build
	@test -f build/build.ninja || cmake -S . -B build -G Ninja -DK8SLAB_WERROR=$(if $(CI),ON,OFF)
	cmake --build build --parallel $$(nproc) --target k8slab

test: build
	@scripts/install-packages test
	cmake --build build --parallel $$(nproc)
	ctest --test-dir build --parallel $$(nproc) --output-on-failure --no-tests=error
	scripts/test

lint: build
	@scripts/install-packages test lint
	scripts/lint

# All scenarios, or some by name: make e2e SCENARIO=two_nodes
e2e: build
	@scripts/install-packages test mirror e2e
	tests/e2e/run $(SCENARIO)

demo: build
	scripts/demo

clean:
	rm -rf build
