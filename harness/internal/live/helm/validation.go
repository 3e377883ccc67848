package helm

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/kubectl/pkg/validation"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
)

// firstValidatingMinor is the minor version from which every API server validates the fields of its built-in kinds.
const firstValidatingMinor = 27

// withKnownAnswers spares Helm's validator a question. That validates an object only if the server would not, and to
// find that out it reads megabytes of OpenAPI in each operation, which takes more CPU than the rest of an install.
func withKnownAnswers(
	helms validation.Schema, directive string, server discovery.ServerVersionInterface,
) validation.Schema {
	if directive != metav1.FieldValidationStrict {
		return helms
	}
	version, err := server.ServerVersion()
	if err != nil || kube.Minor(version.GitVersion) < firstValidatingMinor {
		return helms
	}
	return validation.NewParamVerifyingSchema(helms, builtInKinds{}, directive)
}

// builtInKinds answers for the kinds that Kubernetes defines, and leaves the others to Helm's validator.
type builtInKinds struct{}

func (builtInKinds) HasSupport(kind schema.GroupVersionKind) error {
	if scheme.Scheme.Recognizes(kind) && !strings.HasSuffix(kind.Kind, "List") {
		return nil
	}
	return resource.NewParamUnsupportedError(kind, resource.QueryParamFieldValidation)
}
