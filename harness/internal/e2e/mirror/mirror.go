// Package mirror is a registry on this machine that serves Shoal's images under their published names. With it, a host
// that reaches no registry can take the path that users take. Filled from source images, only the bytes differ.
package mirror

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"github.com/helm-shoal/shoal/harness/internal/host/engine"
	"github.com/helm-shoal/shoal/harness/internal/host/image"
	"github.com/helm-shoal/shoal/harness/internal/live/lab"
	"github.com/helm-shoal/shoal/harness/internal/sys/version"
)

// NodeImage names the mirror's node image. It cannot have the digest of kind's own.
const NodeImage = "kindest/node:mirrored"

// Mirror is the registry, as an HTTP handler.
type Mirror struct {
	// Delay is how long each layer keeps its client waiting.
	Delay time.Duration
	// Pulls counts the layers that have been asked for.
	Pulls atomic.Int32

	registry http.Handler
}

// New returns an empty mirror, which keeps its layers in dir.
func New(dir string) *Mirror {
	quiet := registry.Logger(log.New(io.Discard, "", 0))
	return &Mirror{registry: registry.New(quiet, registry.WithBlobHandler(registry.NewDiskBlobHandler(dir)))}
}

func (m *Mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/blobs/") {
		m.Pulls.Add(1)
		time.Sleep(m.Delay)
	}
	m.registry.ServeHTTP(w, r)
}

// Fill pushes the images, as the builder gets them, to the mirror at that address.
func Fill(ctx context.Context, address string, images image.Builder, published []string) error {
	for _, reference := range published {
		if reference == image.Helper { // it is published nowhere
			continue
		}
		archives, err := images.Archives(ctx, []string{reference})
		if err != nil {
			return err
		}
		img, err := crane.LoadTag(archives[0].Path, reference)
		if err == nil {
			err = crane.Push(img, image.Mirrored(address, reference), crane.WithContext(ctx))
		}
		if err != nil {
			return fmt.Errorf("mirror %s: %w", reference, err)
		}
	}
	return nil
}

//go:embed late-network.yaml
var lateNetwork string

// FillNode pushes a node image as NodeImage. A source node gets a pod network that comes late, as kindnet does, in
// place of its static one. scratch is a folder for the image on its way.
func FillNode(ctx context.Context, address string, setup *lab.Setup, e engine.Engine, scratch string) error {
	reference, err := setup.Builder.Node(ctx, e, setup.NodeImage)
	if err != nil {
		return err
	}
	archive := filepath.Join(scratch, "node.tar")
	defer os.Remove(archive)
	if err := e.Save(ctx, archive, []string{reference}); err != nil {
		return err
	}
	node, err := crane.Load(archive)
	if err == nil && setup.Builder.Source == image.FromSource && setup.NodeImage == "" {
		node, err = withLateNetwork(node)
	}
	if err != nil {
		return err
	}
	return crane.Push(node, image.Mirrored(address, NodeImage), crane.WithContext(ctx))
}

func withLateNetwork(node v1.Image) (v1.Image, error) {
	manifest := strings.NewReplacer(
		"${version}", version.Kubernetes, "${file}", image.NetworkFile, "${network}", image.Network("PODS"),
	).Replace(lateNetwork)
	folder, file := path.Split(image.NetworkFile)
	layer, err := crane.Layer(map[string][]byte{
		"kind/manifests/default-cni.yaml": []byte(manifest),
		folder[1:] + ".wh." + file:        nil, // this removes the static network
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(node, layer)
}
