package fetch

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v3/pkg/registry"
	"helm.sh/helm/v3/pkg/repo"

	"github.com/helm-shoal/shoal/harness/internal/static/graph"
)

func (f *Fetcher) registryClient(plainHTTP bool) (*registry.Client, error) {
	var options []registry.ClientOption
	// The helm command reads this variable, and its library does not.
	if credentials := os.Getenv("HELM_REGISTRY_CONFIG"); credentials != "" {
		options = append(options, registry.ClientOptCredentialsFile(credentials))
	}
	if plainHTTP || f.PlainHTTP {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	return registry.NewClient(options...)
}

func (f *Fetcher) inRegistry(source *repo.Entry, c graph.Chart) (string, download, error) {
	name, version := strings.TrimPrefix(source.URL, "oci://")+"/"+c.Name, c.Version
	_, inexact := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	if _, noRange := semver.NewConstraint(version); version == "" || inexact != nil && noRange == nil {
		client, err := f.registryClient(c.PlainHTTP)
		if err != nil {
			return "", nil, err
		}
		tags, err := client.Tags(name)
		if err == nil {
			version, err = registry.GetTagMatchingVersionOrConstraint(tags, version)
		}
		if err != nil {
			return "", nil, err
		}
	}
	reference := name + ":" + version
	if isDigest(version) {
		reference = name + "@" + version
	}
	return version, func(path string) error { return f.pull(reference, c.PlainHTTP, path) }, nil
}

func (f *Fetcher) pull(reference string, plainHTTP bool, path string) error {
	client, err := f.registryClient(plainHTTP)
	if err != nil {
		return err
	}
	pulled, err := client.Pull(reference)
	if err != nil {
		return err
	}
	return keep(path, pulled.Chart.Data)
}

// Pull returns the path of the chart at a reference that the user has typed, which may have a tag or a digest. It is
// not kept, since whoever develops a chart pushes one version many times.
func (f *Fetcher) Pull(ctx context.Context, reference, version string) (string, error) {
	return f.reach(ctx, reference, func(context.Context) (string, error) {
		dir, err := f.TempDir()
		if err != nil {
			return "", err
		}
		c := graph.OCI(reference, version)
		fetch := download(func(path string) error { return f.pull(strings.TrimPrefix(reference, "oci://"), false, path) })
		if !strings.ContainsAny(c.Name, ":@") {
			if _, fetch, err = f.inRegistry(&repo.Entry{URL: c.Repository}, c); err != nil {
				return "", err
			}
		}
		archive := filepath.Join(dir, "chart.tgz")
		return archive, fetch(archive)
	})
}
