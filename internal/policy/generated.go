package policy

import (
	"strings"

	"guard/internal/words"
)

// These are the names of what a build or an install makes again.
const (
	generatedDirs words.List = "node_modules bower_components dist build out target obj coverage htmlcov tmp temp " +
		"venv .venv .tox .nox .eggs __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .ipynb_checkpoints " +
		".cache .parcel-cache .turbo .next .nuxt .output .svelte-kit .astro .vite .angular .expo .nyc_output " +
		".gradle .dart_tool .terraform .build _build DerivedData Pods CMakeFiles .zig-cache zig-out " +
		"test-results playwright-report storybook-static Caches _cacache _npx"
	generatedEndings words.List = ".pyc .pyo .o .obj .a .so .class .log .tmp .swp .tsbuildinfo .egg-info " +
		".orig .rej .pid ~"
	generatedFiles words.List = ".DS_Store .coverage .eslintcache Thumbs.db nohup.out coverage.out cover.out " +
		"coverage.xml lcov.info"
	lockFiles words.List = "package-lock.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb uv.lock poetry.lock " +
		"Pipfile.lock go.sum Cargo.lock Gemfile.lock composer.lock"
)

// Generated reports whether name is that of build output, a dependency tree or a cache.
func Generated(name string) bool {
	return generatedDirs.Has(name) || generatedFiles.Has(name) || generatedEndings.Any(name, strings.HasSuffix)
}

// LockFile reports whether name is that of a package manager's lock file.
func LockFile(name string) bool { return lockFiles.Has(name) }
