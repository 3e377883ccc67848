package proc

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
)

func TestAFailureCarriesTheCommandAndWhatItSaid(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Run(t.Context(), "echo", " trimmed ")).To(Equal("trimmed"))
	g.Expect(Run(t.Context(), "sh", "-c", "echo why >&2; exit 3")).Error().
		To(MatchError("sh -c 'echo why >&2; exit 3': exit status 3\nwhy"))
}

func TestWhatAProgramStartedEndsWithIt(t *testing.T) {
	g := NewWithT(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cmd := Command(ctx, "sh", "-c", "sleep 3600 & echo started; wait")
	pipe, err := cmd.StdoutPipe()
	g.Expect(errors.Join(err, cmd.Start())).To(Succeed())
	output := gbytes.BufferReader(pipe)
	g.Eventually(output, "1m").Should(gbytes.Say("started"))
	cancel()
	g.Eventually(output.Closed, "1m").Should(BeTrue(), "the pipe is open for as long as sleep lives")
	g.Expect(cmd.Wait()).NotTo(Succeed())
}
