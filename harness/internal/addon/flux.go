package addon

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/helm-shoal/shoal/harness/internal/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/gitops"
	"github.com/helm-shoal/shoal/harness/internal/image"
	"github.com/helm-shoal/shoal/harness/internal/kube"
	"github.com/helm-shoal/shoal/harness/internal/scenario"
)

// CancelShard names the second helm-controller, which has CancelHealthCheckOnNewRevision on. A feature gate is
// the whole controller's, so one that has it runs beside one that has not.
const CancelShard = "cancel"

var fluxMarker = marker{"CustomResourceDefinition", "helmreleases.helm.toolkit.fluxcd.io"}

func fluxController(name, program, port, args string) []byte {
	return manifest("flux-controller", "name", name, "image", image.PublishedAs(program), "port", port, "args", args)
}

var flux = definition{
	namespace: "shoal-flux",
	images:    []string{"source-controller", "kustomize-controller", "helm-controller", "git", "helper"},
	upstream: [][2]string{
		{"source-controller", "config/crd/bases"}, {"kustomize-controller", "config/crd/bases"}, {"helm-controller", "config/crd/bases"},
	},
	install: installFlux,
	prove:   func(ctx context.Context, s *site) error { return s.releaseCanary(ctx, "") },
}

var fluxCancel = definition{
	namespace: "shoal-flux-cancel",
	needs:     scenario.Flux,
	install: func(ctx context.Context, s *site) error {
		return s.createIn(ctx, flux.namespace, fluxController("helm-controller-cancel", "helm-controller", "9440",
			`--feature-gates=CancelHealthCheckOnNewRevision=true, "--watch-label-selector=`+gitops.ShardLabel+"="+CancelShard+`"`))
	},
	prove: func(ctx context.Context, s *site) error { return s.releaseCanary(ctx, CancelShard) },
}

func installFlux(ctx context.Context, s *site) error {
	if err := s.createIn(ctx, gitops.ServerNamespace,
		[]byte("{apiVersion: v1, kind: Namespace, metadata: {name: "+gitops.ServerNamespace+"}}"), manifest("git")); err != nil {
		return err
	}
	if theirs, err := s.foreign(ctx, fluxMarker); theirs || err != nil {
		return err
	}
	var streams [][]byte
	for i := range s.upstream {
		crds, err := s.upstreamFiles(ctx, i, "*.yaml")
		if err != nil {
			return err
		}
		streams = slices.Concat(streams, crds)
	}
	return s.create(ctx, append(streams, manifest("flux"),
		fluxController("source-controller", "source-controller", "9090",
			"--storage-path=/data, --storage-adv-addr=source-controller."+s.namespace+".svc.cluster.local."),
		fluxController("kustomize-controller", "kustomize-controller", "9440", "--requeue-dependency=2s"),
		fluxController("helm-controller", "helm-controller", "9440", `--requeue-dependency=2s, "--watch-label-selector=!`+gitops.ShardLabel+`"`),
	)...)
}

// releaseCanary takes a chart from Git to a release, which uses every controller, the Git server and DNS.
func (s *site) releaseCanary(ctx context.Context, shard string) error {
	if err := errors.Join(s.awaitAll(ctx, gitops.ServerNamespace, "Deployment"), s.awaitAll(ctx, "kube-system", "Deployment")); err != nil {
		return err
	}
	repository := &gitops.Repository{Client: s.Client, Namespace: s.namespace, Shard: shard}
	chart := chartfile.Chart{
		{Name: "Chart.yaml", Data: []byte("{apiVersion: v2, name: canary, version: 1.0.0}")},
		{Name: "templates/proof.yaml", Data: []byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: canary}\n")},
	}
	commit, err := repository.Push(ctx, "canary", gitops.Release{Name: "canary", Chart: chart, Timeout: time.Minute})
	if err != nil {
		return err
	}
	if err := repository.Sync(ctx, commit, "canary"); err != nil {
		return err
	}
	if err := s.awaitAll(ctx, s.namespace, "HelmRelease"); err != nil {
		return err
	}
	// In this order each controller clears its finalizer while what it needs is still there.
	for _, o := range []marker{{"Kustomization", "git"}, {"HelmRelease", "canary"}, {"HelmChart", s.namespace + "-canary"}, {"GitRepository", "git"}} {
		t, err := s.Client.TypeNamed(o.kind)
		if err != nil {
			return err
		}
		ref := kube.Ref{Type: t, Namespace: s.namespace, Name: o.name}
		if err := s.Client.Delete(ctx, ref); err != nil {
			return err
		}
		if err := kube.Until(ctx, readyLimit, func(ctx context.Context) error { return s.Client.Gone(ctx, ref) }); err != nil {
			return err
		}
	}
	return nil
}
