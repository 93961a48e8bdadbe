VERSION := $(shell sed -n 's/.*define THNEED_VERSION "\(.*\)"/\1/p' include/thneed.h)
INSTALL ?= install
LDCONFIG ?= ldconfig

# Only the prefix moves: the shim and thneed find each other through ../bin and ../lib.
DESTINATION = $(DESTDIR)$(PREFIX)
# Not lib/thneed, which the shim would take for the program beside it.
DROP_IN_FOLDER = $(DESTINATION)/lib/thneed-dropin
# A cross build gives the emulator that runs its programs, or leaves the pages out with MANUALS=.
EMULATOR ?=
MANUALS ?= $(patsubst man/%.in,$(BUILD)/man/%,$(wildcard man/*.in)) $(wildcard man/*.[13])
# Each as SOURCE:PATH.
COMPLETIONS := $(foreach name,thneed replay,thneed.bash:share/bash-completion/completions/$(name) \
	thneed.fish:share/fish/vendor_completions.d/$(name).fish) _thneed:share/zsh/vendor-completions/_thneed
INSTALLED := bin/replay bin/thneed bin/thneed-compiler include/thneed.h include/thneed_marks.h \
	$(foreach pair,$(COMPLETIONS),$(lastword $(subst :, ,$(pair)))) \
	$(addprefix lib/,libcapture.so libthneed.a libthneed.so libthneed.so.0 libthneed.so.$(VERSION) \
		pkgconfig/thneed.pc thneed-dropin/libOpenCL.so thneed-dropin/libOpenCL.so.1) \
	$(foreach page,$(notdir $(MANUALS)),share/man/man$(subst .,,$(suffix $(page)))/$(page))

# Outside /usr/lib, the dynamic linker knows a library by its bare name only from its cache.
REFRESH_CACHE = if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ]; then PATH="$$PATH:/sbin" $(LDCONFIG); fi

all: $(MANUALS)

$(BUILD)/man/%.1: man/%.1.in man/generate.sh $(BUILD)/%
	@mkdir -p $(@D)
	man/generate.sh $< $(EMULATOR) $(BUILD)/$* >$@

install: $(addprefix $(BUILD)/,replay thneed libcapture.so libthneed.so.0 libthneed.a) $(COMPILER) $(MANUALS) ## install under PREFIX (/usr/local), inside DESTDIR if given
	$(INSTALL) -D -t "$(DESTINATION)/bin" $(BUILD)/replay $(BUILD)/thneed $(COMPILER)
	$(INSTALL) -D -m 644 -t "$(DESTINATION)/include" include/thneed.h include/thneed_marks.h
	$(INSTALL) -D -m 644 -t "$(DESTINATION)/lib" $(BUILD)/libcapture.so $(BUILD)/libthneed.a
	$(INSTALL) -m 644 $(BUILD)/libthneed.so.0 "$(DESTINATION)/lib/libthneed.so.$(VERSION)"
	ln -sf libthneed.so.$(VERSION) "$(DESTINATION)/lib/libthneed.so.0"
	ln -sf libthneed.so.0 "$(DESTINATION)/lib/libthneed.so"
	$(INSTALL) -d "$(DROP_IN_FOLDER)"
	ln -sf ../libcapture.so "$(DROP_IN_FOLDER)/libOpenCL.so"
	ln -sf ../libcapture.so "$(DROP_IN_FOLDER)/libOpenCL.so.1"
	{ echo "prefix=$(PREFIX)" | sed 's/ /\\ /g'; sed 's/@VERSION@/$(VERSION)/' packaging/thneed.pc.in; } | \
		$(INSTALL) -D -m 644 /dev/stdin "$(DESTINATION)/lib/pkgconfig/thneed.pc"
	for page in $(MANUALS); do \
		$(INSTALL) -D -m 644 -t "$(DESTINATION)/share/man/man$${page##*.}" $$page || exit; done
	for pair in $(COMPLETIONS); do \
		$(INSTALL) -D -m 644 packaging/completions/$${pair%:*} "$(DESTINATION)/$${pair#*:}" || exit; done
	$(REFRESH_CACHE)

uninstall: ## remove what make install installed
	$(RM) $(foreach path,$(INSTALLED),"$(DESTINATION)/$(path)")
	[ ! -d "$(DROP_IN_FOLDER)" ] || rmdir --ignore-fail-on-non-empty "$(DROP_IN_FOLDER)"
	$(REFRESH_CACHE)

deb: deps ## build a Debian package in the build folder
	@scripts/deps.sh deb
	@JOBS=$(JOBS) packaging/deb.sh $(BUILD) $(VERSION)

gpu-kit: deps ## pack the self-test and a full-size benchmark for a GPU machine without a network
	@scripts/deps.sh frameworks
	@$(REMAKE) all
	@packaging/kit/pack.sh $(BUILD)

cross-aarch64: deps ## cross-build into aarch64/ in the build folder, and capture and replay with that under qemu
	@scripts/deps.sh cross
	@JOBS=$(JOBS) scripts/cross.sh $(BUILD)/aarch64
	@$(REMAKE) test-programs
	$(PYTEST) tests/aarch64

.PHONY: install uninstall deb gpu-kit cross-aarch64
