package deployer

import (
	"context"
	"slices"
	"time"

	"github.com/helm-shoal/shoal/harness/internal/live/helm"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
)

// kubectl sends objects one by one through the rig's proxy, so that they are recorded and face the hold.
type kubectl struct{ command }

func (k kubectl) Deploy(ctx context.Context, order Order) error {
	objects, err := k.objects(ctx, order)
	if err != nil {
		return err
	}
	// The kinds that are to go first do, in their order, and the rest follow.
	rank := func(o *kube.Object) int {
		if i := slices.Index(order.Apply.First, o.GetKind()); i >= 0 {
			return i
		}
		return len(order.Apply.First)
	}
	slices.SortStableFunc(objects, func(a, b *kube.Object) int { return rank(a) - rank(b) })

	client, err := k.Rig.ProxiedClient()
	if err != nil {
		return err
	}
	for _, o := range objects {
		if order.Apply.File != "" {
			k.Rig.MarkFixture(kube.Name(o))
		}
		// A kind whose CRD was applied just now is served a moment later.
		err := client.Patience.Until(ctx, 10*time.Second, func(context.Context) error {
			_, err := client.RefOf(o, k.Rig.Namespace)
			return err
		})
		if err == nil {
			err = client.Apply(ctx, o, k.Rig.Namespace)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (k kubectl) objects(ctx context.Context, order Order) ([]*kube.Object, error) {
	if order.Apply.File != "" {
		return kube.DecodeStream(order.Manifests)
	}
	rendered, err := helm.Template(ctx, order.Chart, order.Values, order.Apply.Release, k.Rig.Namespace)
	if err != nil {
		return nil, err
	}
	return kube.Decode(rendered.Manifests)
}
