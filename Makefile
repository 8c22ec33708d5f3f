# The README's commands. Each installs the packages that it needs, through sudo where it must.
# scripts/install-packages names them for apt, and those of `make build` for dnf and pacman too.

.PHONY: build test lint e2e bench fuzz tsan package demo clean

build:
	@scripts/install-packages build
	@test -f build/build.ninja || cmake -S . -B build -G Ninja -DK8SLAB_WERROR=$(if $(CI),ON,OFF)
	cmake --build build --parallel $$(nproc) --target k8slab

# With K8SLAB_TEST_HOST=testing, this and e2e use the libvirt and QEMU of Debian testing.
test: build
	@scripts/install-packages test $(if $(K8SLAB_TEST_HOST),mirror)
	cmake --build build --parallel $$(nproc)
	ctest --test-dir build --parallel $$(nproc) --output-on-failure --no-tests=error
	scripts/test

lint: build
	@scripts/install-packages test lint
	scripts/lint

# All scenarios, or some by name: make e2e SCENARIO=two_nodes
e2e: build
	@scripts/install-packages test mirror e2e package
	tests/e2e/run $(SCENARIO)

# Three rounds, or as many as ROUNDS.
bench: build
	@scripts/install-packages test mirror e2e
	bench/run $(if $(ROUNDS),--rounds $(ROUNDS))

# A .deb and a tarball, in build/package.
package:
	@scripts/install-packages build package
	cmake -S . -B build/package -G Ninja -DBUILD_TESTING=OFF -DK8SLAB_STATIC=ON
	cmake --build build/package --parallel $$(nproc) --target package

# The parsers under libFuzzer, ASan and UBSan, for 300 seconds or as many as SECONDS.
fuzz:
	@scripts/install-packages build fuzz
	tests/fuzz/run $(SECONDS)

# The tests of the parallel runner and the locks, under ThreadSanitizer.
tsan:
	@scripts/install-packages build
	cmake -S . -B build/tsan -G Ninja -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS=-fsanitize=thread
	cmake --build build/tsan --parallel $$(nproc) --target core_test
	setarch --addr-no-randomize build/tsan/core/core_test --gtest_filter='Tasks.*:Files.*' --gtest_repeat=20 --gtest_brief=1

demo: build
	scripts/demo

clean:
	rm -rf build
