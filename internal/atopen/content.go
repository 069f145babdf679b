package atopen

import (
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
	"guard/internal/words"
)

// LoggedOutAnswer returns what a program finds at a path in a credential store.
//
// The file can still be seen to exist, and a program that has looked does not expect it to be missing.
// So a file of settings is shown empty. A key or a database has no valid empty form, and is missing.
func LoggedOutAnswer(path string) sandbox.Answer {
	const (
		mapFormats  words.List = ".json .yml .yaml"
		lineFormats words.List = ".ini .cfg .cnf .conf .toml .properties"
		lineFiles   words.List = "config credentials .git-credentials .pgpass .boto .s3cfg"
	)
	name, extension := filepath.Base(path), filepath.Ext(path)
	switch {
	case mapFormats.Has(extension):
		return sandbox.Answer{Outcome: sandbox.OtherContent, Content: "{}\n"}
	case lineFormats.Has(extension), lineFiles.Has(name), strings.HasSuffix(name, "rc"):
		return sandbox.Answer{Outcome: sandbox.OtherContent}
	}
	return sandbox.Answer{Outcome: sandbox.Missing}
}

// FingerprintAnswer returns what a build tool hashes in place of a secret file. It changes whenever the file does,
// so that no stale output comes out of the tool's cache. A hash of the content would let a weak password be guessed.
func FingerprintAnswer(path string) sandbox.Answer {
	var st unix.Stat_t
	if unix.Stat(path, &st) != nil {
		return sandbox.Answer{Outcome: sandbox.Missing}
	}
	content := fmt.Sprintf("# hidden by guard: inode %d, %d bytes, changed at %d\n", st.Ino, st.Size, st.Ctim.Nano())
	return sandbox.Answer{Outcome: sandbox.OtherContent, Content: content}
}
