package fromsource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/host/pinned"
	"github.com/helm-shoal/shoal/harness/internal/sys/proc"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

const debianSuite = "trixie"

// rootfs is a layer made of Debian packages.
type rootfs struct {
	name     string
	suite    string // "" for debianSuite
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
for applet in $(usr/bin/busybox --list); do
  [ -e usr/bin/$applet ] || [ -L usr/bin/$applet ] || ln -s busybox usr/bin/$applet
done
`

// slim drops what no container reads. Every megabyte is copied into each node of each cluster.
const slim = `
rm -rf usr/share/man usr/share/info usr/share/locale usr/share/i18n usr/share/perl* usr/lib/*/perl* usr/lib/*/gconv \
  var/cache/apt var/lib/apt var/lib/dpkg/info
find usr/share/doc -type f ! -name copyright -delete
`

const linkIptables = `
for t in iptables ip6tables; do for s in '' -save -restore; do ln -sf xtables-nft-multi usr/sbin/$t$s; done; done`

const writePause = `
printf '#!/bin/sh\nexec sleep 2147483647\n' >pause && chmod +x pause`

// finishRedis writes an entry point that, like the published one, takes a first flag for one of the server.
const finishRedis = `
mkdir -p data usr/local/bin && chown 999:999 data
cat >usr/local/bin/docker-entrypoint.sh <<'SCRIPT'
#!/bin/sh
case $1 in -* | *.conf) set -- redis-server "$@" ;; esac
exec "$@"
SCRIPT
chmod +x usr/local/bin/docker-entrypoint.sh`

// finishPostgres writes an entry point that does so too, and that creates an empty database as the published one does.
// Debian's wrappers of the programs go, since they need Perl.
const finishPostgres = `
rm -rf usr/lib/*/libLLVM* usr/lib/*/libz3* usr/lib/llvm*
rm -rf usr/lib/postgresql/*/lib/bitcode usr/lib/postgresql/*/lib/llvmjit*
find usr/bin -lname '*pg_wrapper' -delete
mkdir -p var/lib/postgresql/data var/run/postgresql usr/local/bin
chown -R 999:999 var/lib/postgresql var/run/postgresql && chmod 3777 var/run/postgresql
cat >usr/local/bin/docker-entrypoint.sh <<'SCRIPT'
#!/bin/sh
set -e
case $1 in -*) set -- postgres "$@" ;; esac
[ "$1" = postgres ] || exec "$@"
if [ "$(id -u)" = 0 ]; then
  mkdir -p "$PGDATA" && chown -R postgres "$PGDATA"
  exec start-stop-daemon -S -c postgres:postgres -x "$0" -- "$@"
fi
if [ ! -s "$PGDATA/PG_VERSION" ]; then
  printf %s "${POSTGRES_PASSWORD:?a new database needs it}" >/tmp/password
  initdb --username="${POSTGRES_USER:-postgres}" --pwfile=/tmp/password --locale=C --encoding=UTF8
  rm /tmp/password
  echo 'host all all all scram-sha-256' >>"$PGDATA/pg_hba.conf"
  echo "listen_addresses = '*'" >>"$PGDATA/postgresql.conf"
fi
exec "$@"
SCRIPT
chmod +x usr/local/bin/docker-entrypoint.sh`

const finishPrometheus = `
rm -rf usr/bin/promtool usr/share/javascript usr/share/nodejs usr/share/fonts*
mkdir prometheus && chown 65534:65534 prometheus`

// extracted is a tree of these packages with a shell, which finish then completes.
func extracted(name, finish string, packages ...string) rootfs {
	all := strings.Join(append([]string{"busybox-static"}, packages...), ",")
	return rootfs{name: name, variant: "extract", packages: all, finish: unpacked + finish}
}

// ofBookworm takes a tree's packages from Debian 12, in which some of them still put their programs into /bin.
func ofBookworm(r rootfs) rootfs {
	const moveBin = "\n[ -L bin ] || { cp -a bin/. usr/bin && rm -r bin; }"
	r.suite = "bookworm"
	r.finish = moveBin + r.finish
	return r
}

var (
	busyboxFS     = extracted("busybox", "")
	pauseFS       = extracted("pause", writePause)
	systemFS      = extracted("system", linkIptables, "mount", "iptables")
	tiniFS        = extracted("tini", "ln -s ../bin/tini usr/sbin/tini", "tini")
	gitFS         = extracted("git", "mkdir -p home/argocd && chown 999:999 home/argocd", "git", "tini")
	redisFS       = extracted("redis", finishRedis, "redis-server")
	postgresFS    = extracted("postgres", finishPostgres, "postgresql-17")
	oldPostgresFS = ofBookworm(extracted("postgres-15", finishPostgres, "postgresql-15"))
	prometheusFS  = extracted("prometheus", finishPrometheus, "prometheus")
	nodeFS        = rootfs{
		name:    "node",
		variant: "minbase",
		packages: "systemd,dbus,conntrack,iptables,iproute2,ethtool,util-linux,mount,kmod,procps,jq," +
			"crun,containernetworking-plugins",
		finish: nodeFinish,
	}
)

func (r *rootfs) key() string {
	return store.Key(cmp.Or(r.suite, debianSuite), r.variant, r.packages, r.finish, slim)
}

// assembleDebian returns the cached tar file of the tree, for this host's architecture.
func (b Builder) assembleDebian(ctx context.Context, r *rootfs) (string, error) {
	name := fmt.Sprintf("built/rootfs-%s-%s-%s.tar", r.name, runtime.GOARCH, r.key())
	return b.Cache.Produce(ctx, name, func(out string) error {
		ctx, cancel := context.WithTimeout(ctx, pinned.BuildLimit)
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
			"--skip=output/dev", hook+`set -e; cd "$1"`+r.finish+slim, cmp.Or(r.suite, debianSuite), out, mirror)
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
