dist_man_MANS = man/selvage-bench.1 man/selvage-check.1 man/selvage-diffuse.1 man/selvage-report.1
EXTRA_DIST += docs/Doxyfile docs/linked-files

dist_doc_DATA = README.md LICENSE
manualdir = $(docdir)/docs
dist_manual_DATA = \
    docs/adopting.md \
    docs/architecture.md \
    docs/berea.png \
    docs/clusters.md \
    docs/collectives.md \
    docs/concepts.md \
    docs/debugging.md \
    docs/diffuse.md \
    docs/fortran.md \
    docs/fused.md \
    docs/install.md \
    docs/overlap.md \
    docs/performance.md \
    docs/settings.md \
    docs/solvers.md \
    docs/speed.svg \
    docs/transports.md \
    docs/tutorial.md

# What the pages link to is installed at the same place relative to them.
LINKED_FILES = $$(cd $(srcdir) && docs/linked-files README.md $(dist_manual_DATA))

install-data-hook: install-linked-files
uninstall-hook: uninstall-linked-files

install-linked-files:
	for file in $(LINKED_FILES); do \
	    $(MKDIR_P) "$(DESTDIR)$(docdir)/$$(dirname $$file)" && \
	    $(INSTALL_DATA) $(srcdir)/$$file "$(DESTDIR)$(docdir)/$$file" || exit; \
	done

uninstall-linked-files:
	for file in $(LINKED_FILES); do rm -f "$(DESTDIR)$(docdir)/$$file"; done

html-local:
	cd $(srcdir) && REFERENCE='$(abs_builddir)/reference' doxygen docs/Doxyfile

clean-local:
	rm -rf reference
