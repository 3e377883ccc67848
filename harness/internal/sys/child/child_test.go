package child

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

var job = Named[string, int]("test")

func init() {
	job.Serve(func(order string) (int, error) {
		switch order {
		case "fail":
			return 0, errors.New("it cannot be done")
		case "crash":
			fmt.Fprint(os.Stderr, "last words")
			os.Exit(7)
		case "hang":
			time.Sleep(time.Hour)
		}
		return os.Getpid(), nil
	})
}

func TestAJobRunsInAProcessOfItsOwn(t *testing.T) {
	g := NewWithT(t)
	g.Expect(job.Run(t.Context(), "answer")).NotTo(BeElementOf(0, os.Getpid()))
	g.Expect(job.Run(t.Context(), "fail")).Error().To(MatchError("it cannot be done"))
	g.Expect(job.Run(t.Context(), "crash")).Error().To(MatchError(&Crash{ExitCode: 7, Stderr: "last words"}))

	killed := errors.New("killed")
	ctx, cancel := context.WithTimeoutCause(t.Context(), 100*time.Millisecond, killed)
	defer cancel()
	g.Expect(job.Run(ctx, "hang")).Error().To(MatchError(killed))
}

func TestAPoolKeepsAChildUntilItCrashes(t *testing.T) {
	g, pool := NewWithT(t), job.Pool()
	defer pool.Close()
	first, err := pool.Run(t.Context(), "answer")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(pool.Run(t.Context(), "fail")).Error().To(HaveOccurred())
	g.Expect(pool.Run(t.Context(), "answer")).To(Equal(first))
	g.Expect(pool.Run(t.Context(), "crash")).Error().To(HaveOccurred())
	g.Expect(pool.Run(t.Context(), "answer")).NotTo(BeElementOf(0, first))
}
