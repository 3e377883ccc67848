package main

import (
	"context"
	"errors"
	"log"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/sys/proc"
)

const commandLimit = time.Hour

// comparison holds medians, in seconds unless it says otherwise.
type comparison struct {
	Name     string  `json:"name"`
	Ours     float64 `json:"ours"`
	Baseline float64 `json:"baseline"`
	Ratio    float64 `json:"ratio"`
	Unit     string  `json:"unit,omitempty"`
}

func compare(name string, ours, baseline []float64) comparison {
	a, b := median(ours), median(baseline)
	return comparison{Name: name, Ours: timeline.Round(a), Baseline: timeline.Round(b), Ratio: timeline.Round(a / b)}
}

func compareMemory(name string, ours, baseline samples) comparison {
	c := compare(name, ours.mebibytes, baseline.mebibytes)
	c.Unit = "MiB"
	return c
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// side is a command to measure, which must succeed.
type side struct {
	command []string
	after   func(context.Context) error // not measured, and run whatever happened; may be nil
}

// samples are one side's measurements. Memory is the peak of the largest process.
type samples struct{ seconds, cpuSeconds, mebibytes []float64 }

func alternate(ctx context.Context, rounds int, ours, baseline side) (a, b samples, err error) {
	for range rounds {
		if err := a.take(ctx, ours); err != nil {
			return a, b, err
		}
		if err := b.take(ctx, baseline); err != nil {
			return a, b, err
		}
	}
	return a, b, nil
}

func (s *samples) take(ctx context.Context, of side) (err error) {
	if of.after != nil {
		defer func() { err = errors.Join(err, of.after(context.WithoutCancel(ctx))) }()
	}
	limited, cancel := context.WithTimeout(ctx, commandLimit)
	defer cancel()
	cmd, start := proc.Command(limited, of.command[0], of.command[1:]...), time.Now()
	if _, err := proc.Output(cmd); err != nil {
		return err
	}
	seconds := time.Since(start).Seconds()
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / (1 << 10)
	if runtime.GOOS == "darwin" {
		peak /= 1 << 10 // it counts in bytes
	}
	log.Printf("%7.2f s %4.0f MiB  %s", seconds, peak, plain.Cut(plain.Shell(of.command...), 90))
	s.seconds = append(s.seconds, seconds)
	s.cpuSeconds = append(s.cpuSeconds, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds())
	s.mebibytes = append(s.mebibytes, peak)
	return nil
}
