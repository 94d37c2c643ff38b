package runner

import (
	"regexp"
	"strings"

	"github.com/assay-dq/assay/dialects"
)

// identifyingVariables are those that differ from their defaults, and so give a run a history of its own. Secrets do not.
func (r *run) identifyingVariables() map[string]string {
	identifying, secret := map[string]string{}, r.secretVariables()
	for name, value := range r.vars.Values {
		written, declared := r.job.Vars[name]
		_, given := r.options.Vars[name]
		standard, _ := defaultValue(written) // variables has reported any error
		switch address, err := dialects.ParseURL(value.String(), ""); {
		case declared && standard.Compare(value) == 0:
		case !declared && !given && name != strings.ToLower(name): // the environment's are also here in lower case
		case dialects.SecretName.MatchString(name), secret[environmentName(variablePrefix, name)]:
		case err == nil && strings.HasPrefix(address.Scheme, "http"): // a webhook's path is its secret
		case err == nil:
			identifying[name] = address.String()
		case !strings.Contains(value.String(), "://") && dialects.Misplaced(value.String()) == nil:
			identifying[name] = value.String()
		}
	}
	return identifying
}

var (
	passwordInURL = regexp.MustCompile(`://[^/@]*:[^@]*@`)
	optionInURL   = regexp.MustCompile(`[?&]([^=&]+)=([^&]*)`)
	variableUse   = regexp.MustCompile(`\$\{\s*([^{}]*?)\s*\}`)
)

// secretVariables are those that the job uses where a secret goes, by their names in the environment, which all spellings share.
func (r *run) secretVariables() map[string]bool {
	var places []string
	urls := []string{r.job.Store, r.options.Store}
	for _, c := range r.job.Connections {
		places, urls = append(places, c.Password), append(urls, c.URL)
		for name, value := range c.Settings {
			if dialects.SecretName.MatchString(name) {
				places = append(places, value)
			}
		}
	}
	for _, url := range urls {
		places = append(places, passwordInURL.FindString(url))
		for _, option := range optionInURL.FindAllStringSubmatch(url, -1) {
			if dialects.SecretName.MatchString(option[1]) {
				places = append(places, option[2])
			}
		}
	}
	for _, target := range r.job.Notify {
		places = append(places, target.URL, target.Password)
	}
	secret := map[string]bool{}
	for _, use := range variableUse.FindAllStringSubmatch(strings.Join(places, " "), -1) {
		secret[environmentName(variablePrefix, use[1])] = true
	}
	return secret
}
