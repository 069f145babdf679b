package shell

import "guard/internal/words"

// A launcher is a program that runs the command given in its arguments.
type launcher struct {
	names  words.List
	sub    words.List // the subcommands that launch; empty if the program always does
	values words.List // flags that take a value
	skip   int        // operands before the command, such as a host or a duration
	chdir  words.List // flags that set the directory
	script words.List // flags whose value is shell source
	inert  words.List // flags with which nothing is run
	dashes bool       // the command follows "--"
	joined bool       // the words are joined and given to a shell
	remote bool       // the command sees another file system
	same   bool       // the command runs in the calling shell
}

// ContainerValues are the flags of docker and its peers that take a value.
const ContainerValues words.List = "-H --host --context --config -l --log-level -f --file -p --project-name --profile " +
	"--project-directory -e --env --env-file -u --user -w --workdir -v --volume --mount --name --network --net --publish " +
	"--entrypoint --label -m --memory --cpus --platform --restart --add-host --cap-add --cap-drop --device --dns " +
	"--expose --gpus -h --hostname --link --log-driver --log-opt --pid --ipc --pull --security-opt --shm-size --tmpfs " +
	"--ulimit --volumes-from --index --detach-keys --health-cmd --health-interval --group-add --userns --runtime " +
	"--stop-signal --stop-timeout --sysctl --cidfile -a --attach --ip --secret"

// SSHValues are the flags of ssh that take a value.
const SSHValues words.List = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w"

const nodeValues words.List = "-p --package -c --call -w --workspace --prefix -C --dir --filter -F --cwd --registry"

var launchers = [...]launcher{
	{names: "sudo doas", values: "-u --user -g --group -h --host -p --prompt -C --close-from -D --chdir -R --chroot -r --role -t --type -T --command-timeout -U --other-user", chdir: "-D --chdir", inert: "-l --list -v --validate -e --edit"},
	{names: "su runuser", values: "-c --command -s --shell -g --group -u --user", script: "-c --command", dashes: true},
	{names: "pkexec", values: "--user"},
	{names: "env", values: "-u --unset -C --chdir -S --split-string -P -a --argv0", chdir: "-C --chdir"},
	{names: "command", inert: "-v -V", same: true},
	{names: "builtin noglob nocorrect", same: true},
	{names: "exec", values: "-a"},
	{names: "nohup setsid busybox toybox unbuffer chronic cross-env eatmydata fakeroot proxychains proxychains4 torsocks valgrind winpty rlwrap"},
	{names: "time", values: "-f --format -o --output"},
	{names: "timeout gtimeout", values: "-s --signal -k --kill-after", skip: 1},
	{names: "nice ionice", values: "-n --adjustment -c --class --classdata"},
	{names: "stdbuf", values: "-i -o -e --input --output --error"},
	{names: "caffeinate", values: "-t -w"},
	{names: "taskset chrt gosu su-exec repeat", skip: 1},
	{names: "flock", values: "-w --timeout -E --conflict-exit-code -c --command", script: "-c --command", skip: 1},
	{names: "strace ltrace", values: "-e -o -p -s -u -E -P"},
	{names: "xvfb-run", values: "-n -s -f -e -p --server-args"},
	{names: "script", values: "-c --command", script: "-c --command", skip: 1},
	{names: "watch", values: "-n --interval", joined: true},
	{names: "sshpass", values: "-p -f -d -P"},
	{names: "unshare nsenter", values: "-t --target -S -G"},
	{names: "chroot", skip: 1, remote: true},
	{names: "systemd-run", values: "-u --unit -p --property -E --setenv --on-calendar --on-active --description --slice --uid --gid"},
	{names: "tmux", sub: "new new-session neww new-window splitw split-window respawn-pane run run-shell send send-keys", values: "-L -S -f -s -n -t -c -x -y -e -F", chdir: "-c", joined: true},
	{names: "screen", values: "-S -p -c -h -t", inert: "-X -ls -r -x"},
	{names: "npx bunx pnpx", values: nodeValues, script: "-c --call"},
	{names: "npm pnpm yarn bun", sub: "exec x dlx", values: nodeValues, script: "-c --call", chdir: "-C --dir --cwd"},
	{names: "uv", sub: "run", values: "--with --with-requirements --with-editable -p --python --project --directory --env-file --extra --group --package --index", chdir: "--directory"},
	{names: "uvx", values: "--from --with -p --python"},
	{names: "poetry pipenv pdm hatch rye pipx pixi", sub: "run", values: "-C --directory --spec -e --environment", chdir: "-C --directory"},
	{names: "conda mamba micromamba", sub: "run", values: "-n --name -p --prefix --cwd", chdir: "--cwd"},
	{names: "bundle rbenv pyenv nodenv asdf composer opam cabal stack", sub: "exec"},
	{names: "direnv", sub: "exec", skip: 1},
	{names: "mise rtx", sub: "exec x", values: "-c --command", script: "-c --command", dashes: true},
	{names: "nix-shell", values: "--run --command", script: "--run --command", dashes: true},
	{names: "dotenv", values: "-e -f --file -v"},
	{names: "dotenvx doppler op infisical railway", sub: "run", values: "-f --env-file --command", script: "--command", dashes: true},
	{names: "aws-vault chamber", sub: "exec", dashes: true},
	{names: "guard", sub: "exec", values: "--with"},
	{names: "ssh", values: SSHValues, skip: 1, joined: true, remote: true},
	{names: "docker podman nerdctl docker-compose podman-compose", sub: "exec run", values: ContainerValues, skip: 1, remote: true},
	{names: "kubectl oc", sub: "exec run debug", values: "-n --namespace --context --kubeconfig -c --container", dashes: true, remote: true},
	{names: "heroku", sub: "run", values: "-a --app -r --remote", joined: true, remote: true},
	{names: "fly flyctl vagrant", sub: "ssh", values: "-C -c --command -a --app", script: "-C -c --command", dashes: true, remote: true},
	{names: "gcloud", sub: "compute", values: "--command", script: "--command", dashes: true, remote: true},
}
