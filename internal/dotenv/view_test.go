package dotenv

import (
	"slices"
	"strings"
	"testing"

	"guard/internal/secret"
)

// In each row % is a secret, and a space separates the lines.
func TestViewReplacesOnlySecrets(t *testing.T) {
	const commit = "4f9c2a7e1b3d" + "8c6a5e0f7b2d9a1c3e5f7a9b0c2d"
	for text, want := range map[string]string{
		"CURRENCY=EUR MAIL_MAILER=log JWT_EXPIRES_IN=7d DJANGO_SETTINGS_MODULE=shop.settings.dev":    "",
		"ACCESS_TOKEN_EXPIRES_IN=15m MAX_UPLOAD=10MB FLASK_APP=app:create_app THEME_STYLE=dark-blue": "",
		"ENABLED_CHECKS=spelling,links CRON=@hourly DB_COLLATION=utf8_bin LOCALES=en_US":             "",
		"COMPOSE_PROJECT_NAME=shop-4f9c2a7e1b3d TAG=" + commit + " IMAGE=ghcr.io/a/b:sha-4f9c2a7":    "",

		"API_KEY=test PIN=4829 SMTP_LOGIN=sunshine WIFI=hunter2 THING=%":   "API_KEY PIN SMTP_LOGIN WIFI THING",
		"DOOR=correct-horse-battery-staple SEED=apple,pear BOSS=Summer24!": "DOOR SEED BOSS",
		"SECRET_KEY_VERSION=" + commit + " SALT=" + commit + " BUILD=%":    "SECRET_KEY_VERSION SALT BUILD",

		"DATABASE_URL=postgres://app:%@localhost:5432/app":                     "",
		"DATABASE_URL=postgresql+asyncpg://app:%@127.0.0.1/app?sslmode=prefer": "",
		"DATABASE_URL=postgres://postgres:postgres@db:5432/app":                "",
		"DB_HOST=localhost DB_PASSWORD=% POSTGRES_PASSWORD=postgres":           "",
		"POSTGRES_PASSWORD=% URL=postgres://a:${POSTGRES_PASSWORD}@localhost":  "",
		"H=localhost DB_PASS=% URL=mysql://a:${DB_PASS}@${H}/app":              "",

		"DATABASE_URL=postgres://app:%@db.example.com/app":                "DATABASE_URL",
		"DATABASE_URL=postgres://app:%@db/app":                            "DATABASE_URL",
		"DATABASE_URL=postgres://app:%@localhost.example.com/app":         "DATABASE_URL",
		"DATABASE_URL=postgres://app:%@localhost/app?host=db.example.com": "DATABASE_URL",
		"DATABASE_URL=postgres://app:%@localhost:1,db.example.com:2/app":  "DATABASE_URL",
		"PROXY_URL=https://app:%@localhost":                               "PROXY_URL",
		"DB_HOST=db.example.com DB_PASSWORD=%":                            "DB_PASSWORD",
		"DB_HOST=localhost PROD_DB_PASSWORD=%":                            "PROD_DB_PASSWORD",
		"MAIL_HOST=localhost MAIL_PASSWORD=%":                             "MAIL_PASSWORD",
		"A=postgres://a:%@localhost/a B=postgres://a:%@db.example.com/a":  "A B",
		"A=postgres://a:%@db.example.com/a A=postgres://a:x%@localhost/a": "A A",
		"DB_HOST=localhost DB_PASSWORD=% ADMIN_PASSWORD=%":                "DB_PASSWORD ADMIN_PASSWORD",
	} {
		text = strings.NewReplacer("%", value, " ", "\n").Replace(text)
		if got := Placeholders(text); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%q has placeholders for %q, want %q", text, got, want)
		}
		if strings.Contains(text, value) && !HasSecret(text) {
			t.Errorf("%q is not protected", text)
		}
	}
}

func TestLocalLoginsStayInTheEnvironment(t *testing.T) {
	stay := []string{
		"PGPASSWORD=postgres", "DATABASE_URL=postgres://app:" + value + "@localhost/app", "TOKEN_MAX_AGE=7d",
	}
	leave := []string{
		"MYSQL_PWD=x" + value[:20], "ADMIN_PASSWORD=admin", "B=postgres://app:y" + value[:20] + "@db.example.com",
	}
	kept, withheld := secret.Partition(slices.Concat(stay, leave))
	if !slices.Equal(kept, stay) || !slices.Equal(withheld, leave) {
		t.Errorf("kept %q, withheld %q", kept, withheld)
	}
}

func FuzzView(f *testing.F) {
	f.Add("DB_HOST=localhost\nDB_PASSWORD='", "'\nA=postgres://a:${API_KEY}@localhost")
	f.Fuzz(func(t *testing.T, before, after string) {
		view := View(before + "\nAPI_KEY=" + value + "\n" + after)
		if !strings.Contains(before+after, value[:8]) && strings.Contains(view, value[:8]) {
			t.Errorf("the view shows the secret: %q", view)
		}
	})
}
