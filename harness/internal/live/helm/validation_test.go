package helm

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"
)

type serverOf string

func (s serverOf) ServerVersion() (*version.Info, error) {
	return &version.Info{GitVersion: string(s)}, nil
}

// askedValidator stands for Helm's own.
type askedValidator struct{}

var errAsked = errors.New("it was asked")

func (askedValidator) ValidateBytes([]byte) error { return errAsked }

func TestHelmsValidatorIsSparedOnlyWhatTheServerSurelyValidates(t *testing.T) {
	g := NewWithT(t)
	validate := func(server serverOf, manifest string) error {
		return withKnownAnswers(askedValidator{}, metav1.FieldValidationStrict, server).ValidateBytes([]byte(manifest))
	}
	const service = `{"apiVersion": "v1", "kind": "Service"}`
	g.Expect(validate("v1.27.0", service)).To(Succeed())
	g.Expect(validate("v1.26.9-eks-1", service)).To(MatchError(errAsked))
	g.Expect(validate("v1.37.2", `{"apiVersion": "example.com/v1", "kind": "Cog"}`)).To(MatchError(errAsked))
	g.Expect(validate("v1.37.2", `{"apiVersion": "v1", "kind": "List"}`)).To(MatchError(errAsked))
	g.Expect(validate("v1.37.2", `{"kind": "Service"}`)).To(MatchError(ContainSubstring("apiVersion not set")))
}
