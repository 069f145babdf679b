package consent

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"time"

	"guard/internal/fsys"
)

// lifetime is how long a prompt may wait for its answer.
const lifetime = 7 * 24 * time.Hour

// Landlock alone cannot keep a command from making empty files here.
const content = "approved\n"

func approvalPath(state, nonce, command string) string {
	sum := sha256.Sum256([]byte(nonce + "\x00" + command))
	return filepath.Join(state, "approvals", hex.EncodeToString(sum[:]))
}

// Issue returns a nonce with which command may run once as approved.
func Issue(state, command string) (nonce string, err error) {
	nonce = rand.Text()
	file := approvalPath(state, nonce, command)
	if err := fsys.Prune(filepath.Dir(file), lifetime); err != nil {
		return "", err
	}
	return nonce, os.WriteFile(file, []byte(content), 0o600)
}

// Redeem uses a nonce up, and reports whether it was issued for command.
func Redeem(state, nonce, command string) bool {
	file := approvalPath(state, nonce, command)
	data, _ := os.ReadFile(file)
	return string(data) == content && os.Remove(file) == nil
}
