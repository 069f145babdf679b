package sandboxes

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"guard/internal/atopen"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/wrapper/environ"
)

// Turbo hashes the env files that its settings list as inputs. Newer versions fail if /proc/self/fd does not give
// the path that they opened, so a back end that swaps files cannot show them a fingerprint. They do go on without
// a file that is missing, but its changes would then not invalidate their cache. So the fingerprint goes into the
// name of the cache's directory instead.

// TurboCacheVariable says where Turbo keeps its cache. A relative path starts at the top of the workspace.
const TurboCacheVariable = "TURBO_CACHE_DIR"

// TurboCache returns a directory for Turbo's cache that is another whenever one of the env files changes.
// It returns "" if Turbo needs none, or may use a remote cache, whose keys guard cannot change.
func (s *Set) TurboCache() string {
	env := s.call.Env
	if !s.call.Capabilities().SwapsFiles || environ.Has(env, "TURBO_TEAM") || environ.Has(env, "TURBO_TEAMID") {
		return ""
	}
	var fingerprints string
	for _, project := range s.call.Scope.Projects {
		settings, _ := fsys.Read(filepath.Join(project, "turbo.json"))
		if !strings.Contains(settings, ".env") {
			continue
		}
		if strings.Contains(settings, `"remoteCache"`) || fsys.IsFile(filepath.Join(project, ".turbo", "config.json")) {
			return ""
		}
		for _, m := range s.Secrets() {
			if m.Kind == policy.Project && fsys.Within(m.Path, project) {
				fingerprints += m.Path + atopen.FingerprintAnswer(m.Path).Content
			}
		}
	}
	if fingerprints == "" {
		return ""
	}
	return fmt.Sprintf(".turbo/cache/guard-%.8x", sha256.Sum256([]byte(fingerprints)))
}
