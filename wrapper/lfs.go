package wrapper

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/grant"
	"guard/internal/words"
)

// git-lfs talks to the server itself, and gets the password from "git credential fill". It also opens whatever
// the repository links to, so its box shows no credential's file. What the box has is the right to that one answer.
//
// git-lfs would run the programs that the repository's config names, and they would have that right too.
// It learns the config from git alone, so the supervisor answers that question as well, and leaves them out.

const lfs = "git-lfs"

// gitForLFS answers those calls of git by git-lfs that are not ordinary commands.
func (j *job) gitForLFS() (p *process, answered bool, err error) {
	r := j.request
	if j.parent == nil || !slices.Contains(j.parent.grant.Tools, lfs) || filepath.Base(r.argv[0]) != "git" {
		return nil, false, nil
	}
	g := parseGit(r.argv)
	switch args := strings.Join(r.argv[1:], " "); {
	case g.verb == "credential" && len(r.argv) == len([]string{"git", "credential", "fill"}):
		p, err = j.credential()
		return p, true, err
	case g.verb == "config" && (g.flags.Has("-l --list") || g.flags.Operand(0) == "list"):
		source, listing := strings.CutPrefix(strings.Replace(args, " --includes", "", 1), "config -l")
		if source != "" && !strings.HasPrefix(source, " -f ") && !strings.HasPrefix(source, " --blob ") || !listing {
			return nil, true, fmt.Errorf("this git-lfs reads git's config in a way that guard does not know\nto ask the user: guard exec --with %s -- %s", lfs, j.retry())
		}
		var file []string // .lfsconfig, in the work tree or in a commit
		if source != "" {
			file = r.argv[len(r.argv)-2:]
		}
		text, err := j.lfsConfig(file...)
		if err == nil {
			tell(j.conn, exited, "0", text)
		}
		return nil, true, err
	}
	return nil, false, nil
}

// vetLFS returns why git-lfs has to run without the password, if it does.
func (j *job) vetLFS() error {
	for _, pair := range j.changed(j.request.env) {
		if name := nameOf(pair); name == "GIT_SSH" || name == "GIT_SSH_COMMAND" {
			return fmt.Errorf("%s names a program", name)
		}
	}
	_, err := j.lfsConfig()
	return err
}

// credential runs git credential as the https transport would.
func (j *job) credential() (*process, error) {
	r := j.request
	t := j.planner.Tool("git-remote-https")
	g, env, err := j.planner.Vet(t, grant.Call{Dir: r.dir, Env: j.changed(r.env)})
	if err == nil {
		env, err = j.transportEnv(with(j.env, env...), j.tools.Programs[t.Name])
	}
	if err != nil {
		return nil, j.withoutCredential(lfs, err)
	}
	b := &box{grant: g, callerPath: j.parent.callerPath}
	r.program, r.env = j.tools.Programs["git"], env
	return j.start(r, b)
}

// lfsConfig returns git's config, or that in the file which some flags name, as git-lfs may see it, or why it needs more than that.
func (j *job) lfsConfig(file ...string) (string, error) {
	settings, err := j.gitSettings(with(j.env, slices.DeleteFunc(slices.Clone(j.request.env), func(pair string) bool {
		return !words.List("GIT_DIR GIT_COMMON_DIR").Has(nameOf(pair))
	})...), file...)
	var text strings.Builder
	for _, c := range settings {
		key := strings.ToLower(c.key)
		section, _, _ := strings.Cut(key, ".")
		name := key[strings.LastIndexByte(key, '.')+1:]
		switch {
		case c.trusted && file == nil:
		case words.List("core.sshcommand standalonetransferagent lfs.extension. customtransfer").Any(key, strings.Contains): // git-lfs finds them anywhere in a key.
			return "", fmt.Errorf("git's %s config sets %s, which names a program", c.scope, c.key)
		case strings.Contains(key, "="), strings.Contains(c.value, "\n"): // git-lfs would read another setting there.
			continue
		case !lfsSections.Has(section) && !lfsKeys.Has(section+"."+name):
			continue
		}
		text.WriteString(c.key + "=" + c.value + "\n")
	}
	return text.String(), err
}

// What git-lfs is shown of the settings that a confined command can write.
const (
	lfsSections words.List = "lfs remote branch url push user filter extensions"
	lfsKeys     words.List = "core.bare core.repositoryformatversion core.hookspath core.autocrlf core.sharedrepository core.ignorecase " +
		"core.attributesfile credential.usehttppath http.sslverify http.sslcainfo http.sslcapath http.sslcert http.sslkey http.extraheader http.version"
)
