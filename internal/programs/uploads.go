package programs

import "guard/internal/words"

// An Upload says how to get at the package that a package manager is about to publish.
type Upload struct {
	Name, Verb string
	// Values are the flags of the verb that take a value, besides those in Selects.
	Values words.List
	// Dist is the directory whose archives are uploaded, if the call names none.
	Dist string

	// Pack, if the manager makes the archive as it publishes, are the arguments that make it and upload nothing.
	// The directory to put it in follows them, or the file if OutIsFile is set.
	Pack      []string
	OutIsFile bool
	// PackFlag, if set, is the flag without which the manager makes no archive as it publishes.
	PackFlag words.List
	// Selects are the flags with a value that choose the packages, and SelectsAll those without. Pack gets both.
	Selects, SelectsAll words.List
	// InEach is the verb that runs a command in each chosen package, for a manager that can pack only one.
	InEach string
	// RunsScripts says that the package's own scripts run before it is packed, in the shell that npm's settings name.
	RunsScripts bool
}

const nodeUploadValues words.List = "--tag --access --otp --registry --loglevel --userconfig --cache"

var uploads = [...]Upload{
	{
		Name:        "npm",
		Verb:        "publish",
		Values:      nodeUploadValues + " --provenance-file",
		Pack:        []string{"pack", "--pack-destination"},
		Selects:     "-w --workspace --prefix -C",
		SelectsAll:  "--workspaces --ws --include-workspace-root",
		RunsScripts: true,
	},
	{
		Name:        "pnpm",
		Verb:        "publish",
		Values:      nodeUploadValues + " --publish-branch",
		Pack:        []string{"pack", "--config.ignore-scripts=true", "--pack-destination"},
		Selects:     "-F --filter -C --dir",
		SelectsAll:  "-r --recursive",
		InEach:      "exec",
		RunsScripts: true,
	},
	{
		Name:        "yarn",
		Verb:        "publish",
		Values:      nodeUploadValues + " --new-version --message",
		Pack:        []string{"pack", "--filename"},
		OutIsFile:   true,
		Selects:     "--cwd",
		RunsScripts: true,
	},
	{
		Name:    "bun",
		Verb:    "publish",
		Values:  nodeUploadValues + " --auth-type --gzip-level",
		Pack:    []string{"pm", "pack", "--destination"},
		Selects: "--cwd",
	},
	{
		Name:       "cargo",
		Verb:       "publish",
		Values:     "--token --target --target-dir -F --features -j --jobs --color --config -Z",
		Pack:       []string{"package", "--no-verify", "--allow-dirty", "--target-dir"},
		Selects:    "-p --package --exclude --manifest-path --registry --index",
		SelectsAll: "--workspace --offline --locked --frozen",
	},
	{
		Name:     "poetry",
		Verb:     "publish",
		Values:   "-r --repository -u --username -p --password --cert --client-cert --dist-dir",
		Dist:     "dist",
		Pack:     []string{"build", "--output"},
		PackFlag: "--build",
		Selects:  "-C --directory -P --project",
	},
	{
		Name:    "uv",
		Verb:    "publish",
		Values:  "--index --publish-url --check-url -u --username -p --password -t --token --trusted-publishing",
		Dist:    "dist",
		Selects: "--directory",
	},
	{
		Name:   "twine",
		Verb:   "upload",
		Values: "-r --repository --repository-url -u --username -p --password --config-file --cert --client-cert",
	},
	{Name: "gem", Verb: "push", Values: "-k --key --host --otp -p --http-proxy --config-file"},
}

// FindUpload returns the row for a package manager, or nil.
func FindUpload(name string) *Upload {
	for i := range uploads {
		if uploads[i].Name == name {
			return &uploads[i]
		}
	}
	return nil
}
