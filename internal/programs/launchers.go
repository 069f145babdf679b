package programs

import "guard/internal/words"

// A Launcher is a program that runs the command given in its arguments.
type Launcher struct {
	Names words.List
	// Verbs are the subcommands that launch. If it is empty, the program always does.
	Verbs words.List
	// OptionalVerb is a word that may stand before the command and means nothing.
	OptionalVerb string
	// Skip is the number of operands before the command, such as a host or a duration.
	Skip int

	Values     words.List // flags that take a value
	Chdir      words.List // flags that set the command's directory
	Script     words.List // flags whose value is shell source
	Split      words.List // flags whose value is split into further arguments of the launcher
	Entrypoint words.List // flags whose value is the program, so that every operand is an argument
	Inert      words.List // flags with which nothing is run
	ShellFlags words.List // flags with which, given no command, it starts a shell that reads standard input

	DefaultsToShell bool // given no command, it always starts such a shell
	AfterDashes     bool // the command follows "--"
	Joined          bool // the words are joined and given to a shell
	Remote          bool // the command sees another file system
	Abbreviates     bool // a long flag may be given by its start, as getopt_long allows
	SameShell       bool // the command runs in the calling shell
}

const (
	// Shells take a script with -c, from a file or from standard input.
	Shells words.List = "sh bash zsh dash ksh ash mksh fish"
	// RunAsRoot are the launchers that raise privileges, which no sandbox allows.
	RunAsRoot words.List = "sudo doas pkexec su"
	// VerbGroups may stand before a launcher's verb, as in "docker compose exec".
	VerbGroups words.List = "compose container"
)

// ContainerValues are the flags of docker and its peers that take a value.
const ContainerValues words.List = "-H --host --context --config -l --log-level -f --file -p --project-name " +
	"--profile --project-directory -e --env --env-file -u --user -w --workdir -v --volume --mount --name " +
	"--network --net --publish --entrypoint --label -m --memory --cpus --platform --restart --add-host " +
	"--cap-add --cap-drop --device --dns --expose --gpus -h --hostname --link --log-driver --log-opt --pid " +
	"--ipc --pull --security-opt --shm-size --tmpfs --ulimit --volumes-from --index --detach-keys " +
	"--health-cmd --health-interval --group-add --userns --runtime --stop-signal --stop-timeout --sysctl " +
	"--cidfile -a --attach --ip --secret"

const (
	nodeValues words.List = "-p --package -c --call -w --workspace --prefix -C --dir --filter -F --cwd --registry"
	sudoValues words.List = "-u --user -g --group -h --host -p --prompt -C --close-from -D --chdir -R --chroot " +
		"-r --role -t --type -T --command-timeout -U --other-user -a --auth-type -c"
	sudoInert words.List = "-l --list -v --validate -e --edit -V --version"
)

var launchers = [...]Launcher{
	// As another user.
	{Names: "sudo", Values: sudoValues, Chdir: "-D --chdir", Inert: sudoInert, ShellFlags: "-s -i", Abbreviates: true},
	{Names: "doas", Values: sudoValues, Chdir: "-D --chdir", Inert: sudoInert},
	{
		Names:       "su runuser",
		Values:      "-c --command --session-command -s --shell -g --group -G --supp-group -u --user -w",
		Script:      "-c --command --session-command",
		AfterDashes: true,
		Abbreviates: true,
	},
	{Names: "pkexec", Values: "--user"},
	{
		Names: "setpriv",
		Values: "--ambient-caps --inh-caps --bounding-set --ruid --euid --rgid --egid --reuid --regid --groups " +
			"--securebits --pdeathsig --selinux-label --apparmor-profile",
	},

	// The shell's own, and wrappers that change how a process runs.
	{
		Names:       "env genv",
		Values:      "-u --unset -C --chdir -S --split-string -P -a --argv0",
		Chdir:       "-C --chdir",
		Split:       "-S --split-string",
		Abbreviates: true,
	},
	{Names: "command", Inert: "-v -V", SameShell: true},
	{Names: "builtin noglob nocorrect", SameShell: true},
	{Names: "exec", Values: "-a"},
	{Names: "nohup setsid busybox toybox unbuffer chronic cross-env eatmydata ifne linux32 linux64"},
	{Names: "fakeroot", Values: "-l --lib --faked -i -s -b --fd-base"},
	{Names: "proxychains proxychains4", Values: "-f"},
	{Names: "torsocks valgrind winpty rlwrap corepack"},
	{Names: "xcrun", Values: "--sdk --toolchain", Inert: "-f --find"},
	{Names: "time gtime", Values: "-f --format -o --output", Abbreviates: true},
	{Names: "timeout gtimeout", Values: "-s --signal -k --kill-after", Skip: 1, Abbreviates: true},
	{Names: "nice gnice choom", Values: "-n --adjustment --adjust", Abbreviates: true},
	{Names: "ionice", Values: "-c --class -n --classdata", Inert: "-p --pid -P --pgid -u --uid", Abbreviates: true},
	{Names: "stdbuf gstdbuf", Values: "-i -o -e --input --output --error", Abbreviates: true},
	{Names: "caffeinate", Values: "-t -w"},
	{Names: "prlimit", Values: "-p --pid -o --output"},
	{Names: "numactl", Values: "-i --interleave -p --preferred -m --membind -N --cpunodebind -C --physcpubind"},
	{Names: "taskset gosu su-exec repeat setarch faketime", Skip: 1},
	{Names: "chrt", Values: "-T --sched-runtime -P --sched-period -D --sched-deadline", Skip: 1},
	{
		Names:       "flock",
		Values:      "-w --timeout --wait -E --conflict-exit-code -c --command",
		Script:      "-c --command",
		Skip:        1,
		Abbreviates: true,
	},
	{
		Names: "strace",
		Values: "-e -o --output -p --attach -s --string-limit -u --user -E --env -P --trace-path -a --columns -b " +
			"-I -O -S -U -X --trace --signal --status",
	},
	{Names: "ltrace", Values: "-e -o --output -p -s -u -a -A -D -F -l -n -w -x"},
	{
		Names:  "xvfb-run",
		Values: "-n --server-num -s --server-args -f --auth-file -e --error-file -p --xauth-protocol -w --wait",
	},
	{
		Names:  "script",
		Values: "-c --command -I --log-in -O --log-out -B --log-io -T --log-timing -m -E --echo -o --output-limit",
		Script: "-c --command",
		Skip:   1,
	},
	{Names: "watch", Values: "-n --interval -q --equexit", Joined: true, Abbreviates: true},
	{Names: "entr", Values: "-s", Script: "-s"},
	{Names: "sshpass", Values: "-p -f -d -P"},
	{
		Names: "unshare",
		Values: "-S --setuid -G --setgid -R --root -w --wd --map-user --map-group --map-users --map-groups " +
			"--propagation --setgroups --monotonic --boottime",
		Chdir: "-w --wd",
	},
	{Names: "nsenter", Values: "-t --target -S --setuid -G --setgid -W --wdns"},
	{Names: "chroot", Values: "--userspec --groups", Skip: 1, Remote: true},
	{
		Names: "systemd-run",
		Values: "-u --unit -p --property -E --setenv --on-calendar --on-active --on-boot --on-startup " +
			"--on-unit-active --description --slice --uid --gid --nice -M --machine -H --host --service-type " +
			"--working-directory --timer-property",
		Chdir: "--working-directory",
	},
	{
		Names:  "tmux",
		Verbs:  "new new-session neww new-window splitw split-window respawn-pane run run-shell send send-keys",
		Values: "-L -S -f -s -n -t -c -x -y -e -F",
		Chdir:  "-c",
		Joined: true,
	},
	{Names: "screen", Values: "-S -p -c -h -t", Inert: "-X -ls -r -x"},

	// Package and version managers.
	{Names: "npx bunx pnpx", Values: nodeValues, Script: "-c --call"},
	{Names: NodeManagers, Verbs: "exec x dlx", Values: nodeValues, Script: "-c --call", Chdir: "-C --dir --cwd"},
	{
		Names: "uv",
		Verbs: "run",
		Values: "--with --with-requirements --with-editable -p --python --project --directory --env-file " +
			"--extra --group --package --index",
		Chdir: "--directory",
	},
	{Names: "uvx", Values: "--from --with -p --python"},
	{
		Names:  "poetry pipenv pdm hatch rye pipx pixi",
		Verbs:  "run",
		Values: "-C --directory --spec -e --environment",
		Chdir:  "-C --directory",
	},
	{Names: "conda mamba micromamba", Verbs: "run", Values: "-n --name -p --prefix --cwd", Chdir: "--cwd"},
	{Names: "bundle rbenv pyenv nodenv asdf composer opam cabal stack", Verbs: "exec"},
	{Names: "mise rtx", Verbs: "exec x", Values: "-c --command", Script: "-c --command", AfterDashes: true},
	{Names: "devbox volta", Verbs: "run", Values: "-c --config -e --env --env-file --node --npm --yarn"},
	{Names: "nix-shell", Values: "--run --command", Script: "--run --command", AfterDashes: true},

	// Programs that hand secrets to a command.
	{Names: "direnv", Verbs: "exec", Skip: 1},
	{Names: "dotenv", OptionalVerb: "run", Values: "-e -f --file -v"},
	{
		Names:       "dotenvx doppler op infisical railway",
		Verbs:       "run",
		Values:      "-f --env-file --command",
		Script:      "--command",
		AfterDashes: true,
	},
	{Names: "aws-vault chamber", Verbs: "exec", AfterDashes: true},
	{Names: "guard", Verbs: "exec", Values: "--with -with"}, // Go's flag package takes either spelling.

	// On another machine, or in a container.
	{Names: "ssh", Values: SSHValues, Skip: 1, DefaultsToShell: true, Joined: true, Remote: true},
	{
		Names:      "docker podman nerdctl docker-compose podman-compose",
		Verbs:      "exec run",
		Values:     ContainerValues,
		Entrypoint: "--entrypoint",
		Skip:       1,
		Remote:     true,
	},
	{
		Names:       "kubectl oc",
		Verbs:       "exec run debug",
		Values:      "-n --namespace --context --kubeconfig -c --container",
		AfterDashes: true,
		Remote:      true,
	},
	{Names: "heroku", Verbs: "run", Values: "-a --app -r --remote", Joined: true, Remote: true},
	{
		Names:       "fly flyctl vagrant",
		Verbs:       "ssh",
		Values:      "-C -c --command -a --app",
		Script:      "-C -c --command",
		AfterDashes: true,
		Remote:      true,
	},
	{Names: "gcloud", Verbs: "compute", Values: "--command", Script: "--command", AfterDashes: true, Remote: true},
}

// FindLauncher returns the row for a program, or nil.
func FindLauncher(name string) *Launcher {
	return launcherLookup.find(name, func() *Launcher {
		for i := range launchers {
			if launchers[i].Names.Has(name) {
				return &launchers[i]
			}
		}
		return nil
	})
}

var launcherLookup lookup[Launcher]
