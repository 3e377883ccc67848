package image

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/sys/proc"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

const debianSuite = "trixie"

// rootfs is a layer made of Debian packages.
type rootfs struct {
	name     string
	variant  string // mmdebstrap's; "extract" unpacks the packages and runs none of their scripts
	packages string
	finish   string // a shell script that runs in the root folder
}

// unpacked gives an extracted tree what package scripts would have: accounts, /tmp, and a shell with its tools.
const unpacked = `
mkdir -p etc tmp usr/sbin && chmod 1777 tmp
for d in bin sbin lib lib64; do [ -e $d ] || [ ! -d usr/$d ] || ln -s usr/$d $d; done
printf 'root:x:0:0::/:/bin/sh\npostgres:x:999:999::/tmp:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n' >etc/passwd
printf 'root:x:0:\npostgres:x:999:\nnogroup:x:65534:\n' >etc/group
for applet in $(usr/bin/busybox --list); do [ -e usr/bin/$applet ] || [ -L usr/bin/$applet ] || ln -s busybox usr/bin/$applet; done
`

// slim drops what no container reads. Every megabyte is copied into each node of each cluster.
const slim = `
rm -rf usr/share/man usr/share/info usr/share/locale usr/share/i18n usr/share/perl* usr/lib/*/perl* usr/lib/*/gconv \
  var/cache/apt var/lib/apt var/lib/dpkg/info
find usr/share/doc -type f ! -name copyright -delete
`

var (
	busyboxFS = rootfs{"busybox", "extract", "busybox-static", unpacked}
	systemFS  = rootfs{"system", "extract", "busybox-static,mount,iptables", unpacked + `
for t in iptables ip6tables; do for s in '' -save -restore; do ln -sf xtables-nft-multi usr/sbin/$t$s; done; done`}
	gitFS      = rootfs{"git", "extract", "busybox-static,git", unpacked}
	redisFS    = rootfs{"redis", "extract", "busybox-static,redis-server", unpacked}
	postgresFS = rootfs{"postgres", "extract", "busybox-static,postgresql-17", unpacked + `
rm -rf usr/lib/*/libLLVM* usr/lib/*/libz3* usr/lib/llvm* usr/lib/postgresql/*/lib/bitcode usr/lib/postgresql/*/lib/llvmjit*`}
	prometheusFS = rootfs{"prometheus", "extract", "busybox-static,prometheus", unpacked + `
rm -rf usr/bin/promtool usr/share/javascript usr/share/nodejs usr/share/fonts*`}
	nodeFS = rootfs{
		"node", "minbase",
		"systemd,dbus,conntrack,iptables,iproute2,ethtool,util-linux,mount,kmod,procps,jq,runc,containerd,containernetworking-plugins",
		nodeFinish,
	}
)

func (r *rootfs) key() string {
	return store.Key(debianSuite, r.variant, r.packages, r.finish, slim)
}

// assembleDebian returns the cached tar file of the tree, for this host's architecture.
func (b Builder) assembleDebian(ctx context.Context, r *rootfs) (string, error) {
	name := fmt.Sprintf("built/rootfs-%s-%s-%s.tar", r.name, runtime.GOARCH, r.key())
	return b.Cache.Produce(ctx, name, func(out string) error {
		ctx, cancel := context.WithTimeout(ctx, buildLimit)
		defer cancel()
		mirror, err := debianMirror(ctx)
		if err != nil {
			return err
		}
		defer b.Log.Step("assembling the %s file system from Debian packages (once; the result is cached)", r.name)()
		hook := "--customize-hook="
		if r.variant == "extract" {
			hook = "--extract-hook="
		}
		// In a mount namespace of its own, a killed mmdebstrap leaves nothing mounted in the cache.
		cmd := proc.Command(ctx, "unshare", "--mount", "mmdebstrap", "--quiet", "--variant="+r.variant,
			"--include="+r.packages,
			"--skip=output/dev", hook+`set -e; cd "$1"`+r.finish+slim, debianSuite, out, mirror)
		cmd.Env = append(os.Environ(), "TMPDIR="+out+".tmp")
		if err := os.Mkdir(out+".tmp", 0o755); err != nil {
			return err
		}
		_, err = proc.Output(cmd)
		return err
	})
}

// canAssemble fails on a host that cannot make file systems from Debian's packages.
func canAssemble() error {
	if _, err := exec.LookPath("mmdebstrap"); err != nil || os.Geteuid() != 0 {
		return errors.New("source images are built as root on Debian, with the package mmdebstrap installed; " +
			"elsewhere use --images published")
	}
	return nil
}

// debianMirror is the mirror that the host's apt uses.
func debianMirror(ctx context.Context) (string, error) {
	if err := canAssemble(); err != nil {
		return "", err
	}
	out, err := proc.Run(ctx, "apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian")
	if err != nil {
		return "", err
	}
	mirror, _, _ := strings.Cut(out, "\n")
	if mirror == "" {
		return "", errors.New("apt knows no Debian mirror; run apt-get update")
	}
	return mirror, nil
}
