package main

import (
	"errors"
	"io/fs"
	"os"

	"guard/hook"
	"guard/internal/agent"
	"guard/internal/engine"
	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
)

// engineOptions describe this process's user, for a command that runs in dir. An empty dir stands for no project.
func engineOptions(dir string) (engine.Options, error) {
	dirs, err := policy.FindDirs(os.Getenv)
	return engine.Options{
		Dirs:        dirs,
		Agents:      agents,
		Dir:         dir,
		SessionDirs: agent.SessionDirs(os.Getenv),
		LookupEnv:   os.LookupEnv,
		Environ:     os.Environ,
		Git:         git.Confined(dirs.Self),
	}, err
}

// loadEngine returns the engine for the working directory.
func loadEngine() (*engine.Engine, error) {
	dir, err := workingDirectory()
	if err != nil {
		return nil, err
	}
	options, err := engineOptions(dir)
	if err != nil {
		return nil, err
	}
	return engine.New(options)
}

// loadUserEngine returns the engine under the user's settings alone, for what does not depend on a directory.
func loadUserEngine() (*engine.Engine, error) {
	options, err := engineOptions("")
	if err != nil {
		return nil, err
	}
	options.SessionDirs = nil
	return engine.New(options)
}

func workingDirectory() (string, error) {
	dir, err := os.Getwd()
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("the working directory has been deleted\ncd to one that exists")
	}
	return dir, err
}

// realDir returns an engine's working directory without symlinks, as the lists of protected files spell it.
func realDir(e *engine.Engine) string {
	dir, _ := fsys.Resolve(e.Dir())
	return dir
}

// newHook describes this process to an agent's adapter.
func newHook(staticOnly bool) (*hook.Hook, error) {
	dirs, err := policy.FindDirs(os.Getenv)
	return &hook.Hook{
		Dirs: dirs, Agents: agents, Getenv: os.Getenv, Environ: os.Environ, StaticOnly: staticOnly,
		OnSessionStart: cacheInHugePages,
	}, err
}
