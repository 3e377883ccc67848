package runner

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/host/image"
	"github.com/helm-shoal/shoal/harness/internal/live/lab"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
)

// Needs sums up what the cases ask of a cluster.
func Needs(cases []scenario.Case) lab.Needs {
	addons, images := sets.New[scenario.Addon](), sets.New[string]()
	workerImages, localImages := sets.New[string](), sets.New[string]()
	nodes := 0
	for _, c := range cases {
		nodes = max(nodes, c.Nodes())
		own := image.Named(c.Demands.Text)
		if c.Demands.Stubs || c.FillsNode() {
			own = append(own, image.Busybox) // for the stubs, or the ballast
		}
		addons.Insert(c.Addons()...)
		images.Insert(own...)
		localImages.Insert(c.Scenario.Images...)
		if fitsWorker(c) || c.Nodes() > 1 {
			workerImages.Insert(own...)
		}
	}
	return lab.Needs{
		Addons:       sets.List(addons),
		Images:       sets.List(images),
		WorkerImages: sets.List(workerImages),
		LocalImages:  sets.List(localImages),
		Nodes:        nodes,
	}
}

// fitsWorker reports whether the case needs a node to itself, and a worker will do.
func fitsWorker(c scenario.Case) bool { return c.FillsNode() && !c.NeedsMainNode() }

// Workers is the number of worker nodes that pay for their start. A worker costs about as much to start and to keep
// as a case that needs a node to itself. Half of the places stay for the other cases, which keep the CPU busy.
func Workers(cases []scenario.Case, parallel int) int {
	const casesPerWorker, mostWorkers = 2, 4
	fitting := 0
	for _, c := range cases {
		if fitsWorker(c) {
			fitting++
		}
	}
	return max(0, min(fitting/casesPerWorker, parallel/2, mostWorkers))
}
