#!/bin/sh
# Makes npm's tarballs in dist/npm from the archives in dist: one for each platform, and a launcher that depends on
# them all. npm installs only the one whose os and cpu match, and no package has an install script.
# Usage, from the top of the repository: pack.sh NAME GOOS-GOARCH...
set -eu
name=$1
shift
out=$PWD/dist/npm
package=$out/package
rm -rf "$out"
mkdir -p "$out"

# pack NAME FIELDS writes the manifest, and turns $package into a tarball that is named as npm pack would name it.
pack() {
	cat > "$package/package.json" <<-EOF
		{
		  "name": "$1",
		  "version": "$version",
		  "description": "Keeps a coding agent away from your credentials and from irreversible mistakes",
		  "license": "MIT",
		  $2
		}
	EOF
	chmod -R a+rX "$package"
	COPYFILE_DISABLE=1 tar -C "$out" -czf "$out/$(echo "${1#@}" | tr / -)-$version.tgz" package
	rm -r "$package"
}

dependencies=
for platform; do
	os=${platform%-*}
	cpu=$(echo "${platform#*-}" | sed s/amd64/x64/)
	tar -C "$out" -xzf "dist/guard-$platform.tar.gz"
	mv "$out/guard-$platform" "$package"
	# The version is the program's own. npm allows no "+dirty", and a build outside git has no version at all.
	version=$(go version -m "$package/guard" | awk '$1 == "mod" { print $3 }' | sed 's/^v//; s/+/-/; s/(devel)/0.0.0/')
	pack "$name-$os-$cpu" "\"os\": [\"$os\"], \"cpu\": [\"$cpu\"], \"preferUnplugged\": true"
	dependencies="$dependencies${dependencies:+, }\"$name-$os-$cpu\": \"$version\""
done

mkdir "$package"
cp cmd/guard/npm/launcher.js README.md LICENSE "$package"
pack "$name" "\"bin\": {\"guard\": \"launcher.js\"}, \"optionalDependencies\": {$dependencies}"
