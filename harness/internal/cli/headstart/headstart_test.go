package headstart

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/static/render"
)

func TestTheChildIsTheRenderer(t *testing.T) {
	NewWithT(t).Expect(job).To(Equal(render.Job))
}
