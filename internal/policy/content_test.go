package policy

import (
	"strings"
	"testing"
)

func TestContentDecides(t *testing.T) {
	const hex = "9f86d081" + "884c7d65" + "9a2feaa0" + "c55ad015"
	const member = "Xq7Lm2Vb9Rt4" + "Kz8Wp3Hn6Jd5" + "Fs1Gy0Cu8Ei4" + "Ao7Mw2Z"
	utf16 := func(s string) string { return "\xff\xfe" + strings.Join(strings.Split(s, ""), "\x00") + "\x00" }
	const sentence = "The helper prints the login that it has stored for this host.\n"
	manual := strings.Repeat(sentence, 20)
	p := New(Dirs{}, Extra{})
	for _, row := range []struct {
		name, content string
		secret        bool
	}{
		{"tokens.json", `{"brand-key": {"value": "#1a2b3c"}, "token": "space-4", "id": "` + hex + `"}`, false},
		{"tokens.json", `{"weather": "` + hex + `"}`, true},
		{"password.json", `{"password": "mot de passe", "newPassword": "At least 8 characters", "pin": "暗証番号"}`, false},
		{"password.json", `{"password": "Summer` + `2024!"}`, true},
		{"password.properties", "password=Kennwort f\xfcr das Konto\n", false},
		{"special_tokens_map.json", `{"bos_token": "<|begin|>", "cls_token": "[CLS]", "eos_token": "</s>"}`, false},
		{"keys.toml", "quit_key = \"ctrl+q\"\nleader_key = \"space\"\nkey = \"F12\"\n", false},
		{"credentials.json", `{"password": "Password", "wrongPassword": "That is not right"}`, false},
		{"credentials.json", `{"password": "Sunshine"}`, true},
		{"secrets.yml", "password: abc\n", true},
		{"rotate-secrets.yml", "on: push\njobs:\n  a:\n    uses: ./b.yml\n    secrets: inherit\n", false},
		{"secrets", "REGISTRY_PASSWORD=$REGISTRY_PASSWORD\nMASTER_KEY=$(cat config/master.key)\n", false},
		{"secrets.yml", "password: <%= ENV['DB_PASSWORD'] %>\ntoken: ${{ secrets.TOKEN }}\n", false},
		{"secrets.yml", "password: ${DB_PASSWORD:-abc}\n", true},
		{"keys.json", `{"keys": [{"kty": "EC", "x": "` + member + `"}]}`, false},
		{"keys.json", `{"keys": [{"kty": "EC", "x": "` + member + `", "d": "` + member + `"}]}`, true},
		{"keys.json", `{"keys": [{"kty": "oct", "k": "` + member + `"}]}`, true},
		{"app-credentials.txt", manual + "\tpassword=secr3t\n", false},
		{"app-credentials.txt", manual + "\tpassword=Summer" + "2024!\n", true},
		{"app-credentials.txt", sentence + "\tpassword=secr3t\n", true},
		{"secrets.yml", strings.Repeat("# "+sentence, 20) + "password: abc\n", true},
		{"secret.yaml", "data:\n  password: {{ .Values.db.password | b64enc | quote }}\n", false},
		{"secret.yaml", "{{- $password := (and .Values.password .Values.user) }}\n", false},
		{"secret.yaml", "{{- $password := \"abc1\" }}\n", true},
		{"secret.yaml", "user: {{ .Values.user | quote }}\npassword: abc\n", true},
		{"go.env", "# Defaults.\nGOPROXY=https://proxy.golang.org,direct\nGOSUMDB=sum.golang.org\nGOTOOLCHAIN=auto\n", false},
		{".env copy", "DB_PASSWORD=abc\n", true},
		{"Copy of .env", "DB_PASSWORD=abc\n", true},
		{".env", utf16("PORT=3000\r\n"), false},
		{".env", utf16("DB_PASSWORD=abc\r\n"), true},
		{"env.bak", "DB_PASSWORD=abc\n", true},
		{"env.txt", "numpy==1.26.4\ntokenizers==0.19\n", false},
	} {
		if got := p.Classify(row.name).HoldsSecret(row.content); got != row.secret {
			t.Errorf("%s with %q: secret is %t", row.name, row.content, got)
		}
	}
}
