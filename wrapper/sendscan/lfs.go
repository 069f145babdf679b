package sendscan

import (
	"cmp"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"guard/internal/git"
	"guard/internal/outgoing"
	"guard/internal/rules"
	"guard/internal/scan"
	"guard/wrapper/call"
	"guard/wrapper/environ"
	"guard/wrapper/protocol"
)

// Upload returns why a request for git-lfs must not run, or nil. For replaced, see [Scanner.Post].
func (s Scanner) Upload(r *protocol.Request) (replaced bool, err error) {
	upload := outgoing.UploadOf(r.Argv[1:])
	if upload == nil || s.Call.Engine.Checker.Lifted(rules.SecretPush) {
		return false, nil
	}
	b := batch{Scanner: s, command: "git-lfs"}
	defer b.close()
	var input []byte
	if upload.ReadsInput {
		replaced = b.addInherited(r, 0)
	}
	if b.err == nil && len(b.items) > 0 {
		input, b.err = io.ReadAll(b.items[0].Content)
	}
	if b.err != nil {
		return replaced, b.unscanned(b.err)
	}
	found, err := s.inLargeFiles(r, upload, string(input))
	if err != nil {
		return replaced, b.unscanned(err)
	}
	if len(found) == 0 {
		return replaced, nil
	}
	return replaced, s.Call.ReportStopped(s.Call.Engine, call.StoppedSend{
		Findings: found,
		Command:  b.command,
		Subject:  "the upload",
		Headline: "the upload to Git LFS was stopped: it holds what must not leave this machine",
		Advice:   scan.Advice(found),
	})
}

// inLargeFiles returns the findings in the files that an upload would send.
func (s Scanner) inLargeFiles(r *protocol.Request, upload *outgoing.Upload, input string) ([]scan.Finding, error) {
	repo := scan.Repository{
		Top: cmp.Or(git.WorkTree(r.Dir), r.Dir),
		Dir: r.Dir,
		Git: s.Sandboxes.Git(environ.Without(s.Call.WithoutSecrets(r.Env), protocol.Variable)),
	}
	var files []scan.LargeFile
	var err error
	if revisions := upload.Revisions(input); revisions != nil {
		files, err = repo.LargeFiles(revisions)
	}
	for _, id := range upload.Contents(input) {
		files = append(files, scan.LargeFile{Place: scan.Place{Path: id}, ID: id})
	}
	if err != nil || len(files) == 0 {
		return nil, err
	}
	options, err := s.Call.Engine.ScanOptions()
	if err != nil {
		return nil, err
	}
	options.Known = s.Known()
	return scan.New(options).LargeContents(repo, files, s.openContent)
}

// openContent opens one of the files of git-lfs. It returns nil unless that is regular, and the command can read it.
func (s Scanner) openContent(path string) io.ReadCloser {
	if s.isHidden(path) {
		return nil
	}
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if err != nil {
		return nil
	}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() || isProcessFile(path) {
		f.Close()
		return nil
	}
	return f
}
