#!/bin/sh
# Print the home of a Java that Spark runs on, and install one first if the machine has none.
#   deploy/java_home.sh FOLDER
# A conda tool installs into FOLDER, without root. Failing that, Homebrew or apt is used.
set -eu
folder=$1

# Prints the home of the given java program, if it is version 17 or later.
home_of() {
    facts=$("$1" -XshowSettings:properties -version 2>&1) || return 1
    version=$(echo "$facts" | sed -n 's/^ *java.specification.version = \([0-9]*\).*/\1/p')
    [ "${version:-0}" -ge 17 ] && echo "$facts" | sed -n 's/^ *java.home = //p'
}

has() { command -v "$1" >/dev/null; }

install_java() {
    for conda in micromamba mamba conda; do
        if has $conda; then
            $conda create --yes --quiet --prefix "$folder" --override-channels -c conda-forge openjdk=17
            return
        fi
    done
    mkdir -p "$folder/lib"
    if has brew; then
        brew install openjdk@17
        ln -sfn "$(brew --prefix openjdk@17)" "$folder/lib/jvm"
    elif has apt-get; then
        sudo=$([ "$(id -u)" = 0 ] || echo sudo)
        $sudo apt-get update -qq
        package=openjdk-17-jre-headless
        apt-cache pkgnames $package | grep -q . || package=openjdk-21-jre-headless
        $sudo env DEBIAN_FRONTEND=noninteractive \
            apt-get install -y -qq --no-install-recommends --no-upgrade $package
        ln -sfn "$(dpkg -L $package | sed -n 's|/bin/java$||p')" "$folder/lib/jvm"
    else
        echo "Found no conda, brew or apt-get. Install Java 17, or point JAVA_HOME at it."
        exit 2
    fi
}

home_of "${JAVA_HOME:+$JAVA_HOME/bin/}java" && exit
home_of "$folder/lib/jvm/bin/java" && exit
echo "Spark needs Java 17 or later, and this machine has none. Installing it." >&2
install_java >&2
home_of "$folder/lib/jvm/bin/java"
