package plan

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
)

// resourceLists are the fields whose entries are quantities.
var resourceLists = []string{"requests", "limits", "overhead", "hard", "capacity"}

// BadQuantities lists the fields that take a quantity and hold another text, such as 1GB.
func BadQuantities(fields map[string]any) []kube.Path {
	return kube.Path{}.Search(fields, func(at kube.Path, value any) bool {
		text, isText := value.(string)
		isInList := len(at) > 1 && slices.Contains(resourceLists, at.Parent().Last())
		if !isText || !isInList && at.Last() != "sizeLimit" {
			return false
		}
		_, err := resource.ParseQuantity(strings.TrimSpace(text))
		return err != nil
	})
}

// withoutBadQuantities gives a copy that lacks those fields.
func withoutBadQuantities(fields map[string]any) map[string]any {
	fields = runtime.DeepCopyJSON(fields)
	for _, path := range BadQuantities(fields) {
		parent, _ := path.Parent().In(fields)
		if entries, isMapping := parent.(map[string]any); isMapping {
			delete(entries, path.Last())
		}
	}
	return fields
}
