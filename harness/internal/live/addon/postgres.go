package addon

import "context"

var postgres = definition{
	namespace:  "shoal-postgres",
	images:     []string{"postgres"},
	containers: 2,
	install:    func(ctx context.Context, s *site) error { return s.create(ctx, manifest("postgres")) },
	// By the Service's name and with the password, as a chart connects.
	prove: func(ctx context.Context, s *site) error {
		return s.Client.Patience.Until(ctx, readyLimit, func(ctx context.Context) error {
			return s.sql(ctx, "host=postgres."+s.namespace+".svc user=app password=only-for-lessons dbname=postgres "+
				"connect_timeout=2", "SELECT 1")
		})
	},
	// Each namespace gets a database of its own name. A namespace's name holds no quote.
	admit: func(ctx context.Context, s *site, namespace string) error {
		if s.sql(ctx, "postgres", `CREATE DATABASE "`+namespace+`" OWNER app`) == nil {
			return nil
		}
		return s.sql(ctx, "dbname="+namespace, "SELECT 1") // an earlier `shoal hold` may have made it
	},
	dismiss: func(ctx context.Context, s *site, namespace string) error {
		return s.sql(ctx, "postgres", `DROP DATABASE IF EXISTS "`+namespace+`" WITH (FORCE)`)
	},
}

func (s *site) sql(ctx context.Context, connection, statement string) error {
	_, err := s.Client.ExecIn(ctx, s.namespace, "postgres", nil, "psql", connection, "--command", statement)
	return err
}
