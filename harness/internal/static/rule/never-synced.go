package rule

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/change"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/recipe"
)

var neverSynced = Rule{
	Name:                 "never-synced",
	Scenario:             "argocd-never-synced",
	JudgesPlainManifests: true,
	Summary:              "The API server changes a custom resource so that Argo CD never finds it in sync",
	Remedy: "Write the field out as the API server stores it. Or give the Application the annotation " +
		"argocd.argoproj.io/compare-options: ServerSideDiff=true, which compares with what the server would store.",
	Signs: []Sign{
		{Text: `OutOfSync`, IsFaint: true},
	},
	find: findNeverSynced,
	prove: func(recipe.Kit, Hit) recipe.Recipe {
		return recipe.Cannot("it depends on how your Argo CD is set to compare objects")
	},
}

func findNeverSynced(p *pass) {
	if !p.traits.ComparesForEver {
		return
	}
	crds := definitions(slices.Concat(p.Existing.Objects, p.Install.All()))
	for _, o := range p.Install.Ordinary {
		crd := crds[kindOf(o)]
		isAppliedOnServer := p.traits.ServerSideApply || o.HasSyncOption("ServerSideApply=true")
		areSyncOptionsKnown := p.Shared // a repository shows its Applications
		isKnownToApplyOnClient := areSyncOptionsKnown && !isAppliedOnServer
		if crd == nil || isKnownToApplyOnClient {
			continue
		}
		if field := p.filledInListItem(o, crd); field != nil {
			hit := p.hit(finding.Note, o, "The API server fills in %s of %s. With ServerSideApply=true, %s compares "+
				"that list as a whole, so the Application stays OutOfSync.", field, o, p.traits.Program)
			hit.at(field.Parent())
		}
	}
}

// filledInListItem gives the first field in a list that the object leaves to its CRD's default, or nil.
func (p *pass) filledInListItem(o, crd *plan.Object) kube.Path {
	openAPI := p.schemaOf(o, crd)
	if openAPI == nil {
		return nil
	}
	stored := runtime.DeepCopyJSON(o.Fields)
	const atRoot, isResource = "", true
	settleFields(stored, openAPI, atRoot, isResource)
	for _, field := range change.Difference(o.Fields, stored) {
		isInList := len(field.Path.Keys()) < len(field.Path) // Keys leaves out the numbers of items
		isFilledIn := field.From == nil && field.Path[0] != "status"
		if isInList && isFilledIn && !p.isUnsynced(o, field.Path) {
			return field.Path
		}
	}
	return nil
}
