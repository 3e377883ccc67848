package fromsource

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/helm-shoal/shoal/harness/internal/host/archive"
	"github.com/helm-shoal/shoal/harness/internal/host/engine"
	"github.com/helm-shoal/shoal/harness/internal/host/pinned"
	"github.com/helm-shoal/shoal/harness/internal/sys/proc"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

// nodeFinish turns a Debian tree into the base of a node. crun stands in for runc, with less than half of its CPU.
const nodeFinish = `
rm -f etc/systemd/system/*.wants/* usr/lib/systemd/system/multi-user.target.wants/* \
  usr/lib/systemd/system/local-fs.target.wants/* usr/lib/systemd/system/basic.target.wants/* \
  usr/lib/systemd/system/sysinit.target.wants/systemd-tmpfiles-setup.service
ln -sf /dev/null etc/systemd/system/systemd-binfmt.service
ln -sf /usr/lib/systemd/systemd usr/sbin/init
echo ReadKMsg=no >>etc/systemd/journald.conf
mkdir -p opt/cni/bin etc/kubernetes/manifests
for p in ptp host-local loopback portmap; do mv usr/lib/cni/$p opt/cni/bin/; done
rm -rf usr/lib/cni
ln -sf crun usr/bin/runc
`

// fewerThreads tunes Go's runtime for containerd and the kubelet, as the cluster's configuration does for the control
// plane.
const fewerThreads = `
generator=/etc/systemd/system-environment-generators/go-runtime
mkdir -p "${generator%/*}"
printf '#!/bin/sh\necho GOMAXPROCS=$((($(nproc) + 1) / 2))\necho GOGC=250\n' >$generator && chmod +x $generator`

// nodeSetUp runs once in a container of the base, which is then committed. The image store's blobs go outside
// /var, because Docker copies all of /var into a new volume for each node.
const nodeSetUp = `set -euo pipefail` + fewerThreads + `
systemctl enable --quiet kubelet.service containerd.service undo-mount-hacks.service
sed -i 's/restrict_oom_score_adj = false/restrict_oom_score_adj = true/' /etc/containerd/config.toml
ctr oci spec | jq 'del(.process.rlimits)' >/etc/containerd/cri-base.json
mkdir -p /kind/manifests /kind/content /var/lib/containerd /etc/cni/net.d
ln -s /kind/content /var/lib/containerd/io.containerd.content.v1.content
printf %s "$VERSION" >/kind/version
printf %s "$NETWORK" >"$NETWORK_FILE"
echo '{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"local-path-storage"}}' \
  >/kind/manifests/default-storage.yaml
containerd >/tmp/containerd.log 2>&1 &
timeout 60 sh -c 'until ctr --connect-timeout 1s version >/dev/null 2>&1; do sleep 0.1; done'
for archive in /preload/*.tar; do
  ctr --namespace k8s.io images import --local --no-unpack --label io.cri-containerd.pinned=pinned "$archive"
done
kill $! && wait
`

// NetworkFile is where a node built from source keeps its pod network's configuration.
const NetworkFile = "/etc/cni/net.d/10-shoal.conflist"

// Network is the static pod network of one node. kindnet's source is not in the kind module.
func Network(podCIDR string) string {
	return `{"cniVersion":"0.3.1","name":"shoal","plugins":[{"type":"ptp","ipMasq":false,"ipam":{"type":"host-local",` +
		`"dataDir":"/run/cni-ipam","routes":[{"dst":"0.0.0.0/0"}],"ranges":[[{"subnet":"` + podCIDR + `"}]]}}]}`
}

// firstPodCIDR is the range that Kubernetes gives a kind cluster's first node.
const firstPodCIDR = "10.244.0.0/24"

// sourceNode and a key make the reference of a node image that is built here.
const sourceNode = "shoal.local/node:"

func nodeName(key string) string { return "built/node-" + key }

// NodeFiles prepares everything that a node image is made from and returns its folder. It needs no engine.
func (b Builder) NodeFiles(ctx context.Context) (string, error) {
	key, err := b.nodeKey()
	if err != nil {
		return "", err
	}
	return b.Cache.Produce(ctx, nodeName(key), func(out string) error {
		binaries := b.KubeBinaries
		if binaries == "" {
			binaries, err = b.Compile(ctx, pinned.Named("kubernetes"))
			if err != nil {
				return err
			}
		}
		overlay, err := b.Upstream(ctx, pinned.KindFiles)
		if err != nil {
			return err
		}
		version, err := proc.Run(ctx, filepath.Join(binaries, "kubeadm"), "version", "-o", "short")
		if err != nil {
			return err
		}
		return errors.Join(
			store.WriteBytes(filepath.Join(out, "version"), []byte(version)),
			b.writeNodeBase(ctx, filepath.Join(out, "base.tar"), binaries, overlay, "shoal.local/node-base:"+key),
			b.writeCoreImages(ctx, filepath.Join(out, "preload"), binaries, overlay, version),
			removeLayers(out), removeLayers(filepath.Join(out, "preload")),
		)
	})
}

func (b Builder) nodeKey() (string, error) {
	parts := []string{b.Arch, nodeFS.key(), systemFS.key(), pauseFS.key(), nodeSetUp, Network(firstPodCIDR)}
	for _, name := range []string{"kind", "containerd", "etcd", "coredns"} {
		parts = append(parts, pinned.Named(name).Key())
	}
	if b.KubeBinaries == "" {
		return store.Key(append(parts, pinned.Named("kubernetes").Key())...), nil
	}
	for _, command := range pinned.KubernetesCommands {
		info, err := os.Stat(filepath.Join(b.KubeBinaries, command))
		if err != nil {
			return "", err
		}
		parts = append(parts, fmt.Sprint(info.Size(), info.ModTime().UnixNano()))
	}
	return store.Key(parts...), nil
}

// CheckKubeBinaries fails unless the folder holds the programs of a node.
func CheckKubeBinaries(dir string) error {
	for _, command := range pinned.KubernetesCommands {
		if _, err := os.Stat(filepath.Join(dir, command)); err != nil {
			return fmt.Errorf("a folder of Kubernetes binaries holds %s: %w", strings.Join(pinned.KubernetesCommands, ", "), err)
		}
	}
	return nil
}

func removeLayers(dir string) error {
	layers, err := filepath.Glob(filepath.Join(dir, "*.layer"))
	for _, layer := range layers {
		err = errors.Join(err, os.Remove(layer))
	}
	return err
}

func (b Builder) writeNodeBase(ctx context.Context, out, binaries, overlay, tag string) error {
	files := map[string]string{}
	for _, command := range []string{"kubeadm", "kubectl", "kubelet"} {
		files["/usr/bin/"+command] = filepath.Join(binaries, command)
	}
	containerd, err := b.Compile(ctx, pinned.Named("containerd"))
	if err != nil {
		return err
	}
	for _, command := range pinned.ContainerdCommands {
		files["/usr/local/bin/"+command] = filepath.Join(containerd, command)
	}
	err = fs.WalkDir(os.DirFS(overlay), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files["/"+name] = filepath.Join(overlay, name)
		}
		return err
	})
	if err != nil {
		return err
	}
	base, err := b.assembleDebian(ctx, &nodeFS)
	if err != nil {
		return err
	}
	config := v1.Config{Env: []string{archive.SearchPath, "container=docker"}, StopSignal: "SIGRTMIN+3"}
	return archive.Image{Arch: b.Arch, Base: base, Files: files, Config: config, Tags: []string{tag}}.Write(out)
}

var sandboxImage = regexp.MustCompile(`sandbox_image = "(.+)"`)

// writeCoreImages builds what kubeadm and containerd will ask for, under the names that they will use.
func (b Builder) writeCoreImages(ctx context.Context, dir, binaries, overlay, version string) error {
	list, err := proc.Run(ctx, filepath.Join(binaries, "kubeadm"), "config", "images", "list",
		"--kubernetes-version", version)
	if err != nil {
		return err
	}
	config, err := os.ReadFile(filepath.Join(overlay, "etc/containerd/config.toml"))
	if err != nil {
		return err
	}
	sandbox := sandboxImage.FindSubmatch(config)
	if sandbox == nil {
		return errors.New("kind's containerd configuration names no sandbox image")
	}
	for i, ref := range append(strings.Fields(list), string(sandbox[1])) {
		name, _, _ := strings.Cut(path.Base(ref), ":")
		s := recipe{rootfs: &systemFS, binaries: map[string]string{name: "/usr/local/bin/" + name}}
		from := binaries
		switch name {
		case "pause":
			s = recipe{rootfs: &pauseFS, config: v1.Config{Entrypoint: []string{"/pause"}, User: "65535:65535"}}
		case "etcd":
			s = recipe{binaries: map[string]string{"server": "/usr/local/bin/etcd"}}
			from, err = b.Compile(ctx, pinned.Named(name))
		case "coredns":
			s = recipe{
				binaries: map[string]string{name: "/coredns"},
				config:   v1.Config{Entrypoint: []string{"/coredns"}, User: "65532:65532"},
			}
			from, err = b.Compile(ctx, pinned.Named(name))
		}
		if err != nil {
			return err
		}
		if err := b.assemble(ctx, filepath.Join(dir, fmt.Sprintf("%d-%s.tar", i, name)), s, from, ref); err != nil {
			return err
		}
	}
	return nil
}

// HasNodeFiles reports whether NodeFiles has nothing left to do.
func (b Builder) HasNodeFiles() bool {
	key, err := b.nodeKey()
	return err == nil && b.Cache.Has(nodeName(key))
}

// NodeReference is the one that Node gives.
func (b Builder) NodeReference() string {
	key, _ := b.nodeKey() // without a key there is no such image
	return sourceNode + key
}

// Node returns the reference of a node image that the engine holds, and first builds it if it has to.
func (b Builder) Node(ctx context.Context, e engine.Engine) (string, error) {
	dir, err := b.NodeFiles(ctx)
	if err != nil {
		return "", fmt.Errorf("build the node image: %w", err)
	}
	key := strings.TrimPrefix(filepath.Base(dir), "node-")
	ref := sourceNode + key
	unlock, err := store.Lock(ctx, dir+".lock")
	if err != nil {
		return "", err
	}
	defer unlock()
	if e.HasImage(ctx, ref) {
		return ref, nil
	}
	defer b.Log.Step("finishing the node image in the engine (once)")()
	return ref, finishNode(ctx, e, dir, key, ref)
}

func finishNode(ctx context.Context, e engine.Engine, dir, key, ref string) error {
	version, err := os.ReadFile(filepath.Join(dir, "version"))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, pinned.BuildLimit)
	defer cancel()
	container := "shoal-node-build-" + key
	remove := []string{"rm", "--force", "--volumes", container}
	for _, args := range [][]string{
		remove,
		{"load", "--quiet", "--input", filepath.Join(dir, "base.tar")},
		{
			"run", "--name", container, "--network", "none", "--security-opt", "seccomp=unconfined",
			"--volume", filepath.Join(dir, "preload") + ":/preload:ro", "--env", "VERSION=" + string(version),
			"--env", "NETWORK=" + Network(firstPodCIDR), "--env", "NETWORK_FILE=" + NetworkFile,
			"shoal.local/node-base:" + key, "bash", "-c", nodeSetUp,
		},
		{
			"commit", "--change", `ENTRYPOINT ["/usr/local/bin/entrypoint", "/sbin/init"]`, "--change", "CMD []",
			"--change", `ENV VERSION="" NETWORK="" NETWORK_FILE=""`, container, ref,
		},
	} {
		_, err = e.Run(ctx, args...)
		if err != nil {
			break
		}
	}
	_, removeErr := e.Run(context.WithoutCancel(ctx), remove...)
	return errors.Join(err, removeErr)
}
