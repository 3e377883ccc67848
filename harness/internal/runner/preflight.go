package runner

import (
	"context"

	"github.com/helm-shoal/shoal/harness/internal/helm"
)

func (s *stage) preflight(ctx context.Context, request helm.Request) (string, error) { return "", nil }
