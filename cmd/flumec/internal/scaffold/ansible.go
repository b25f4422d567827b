package scaffold

const roleDir = "roles/flumec_agent/"

// ansibleFiles has the path and the template of each file but the unit.
var ansibleFiles = []struct{ path, template string }{
	{"flumec-playbook.yml", "playbook"},
	{roleDir + "defaults/main.yml", "defaults"},
	{roleDir + "tasks/main.yml", "tasks"},
	{roleDir + "templates/agent.properties.j2", "properties"},
	{roleDir + "templates/environment.j2", "environment"},
}

func ansible(p Project) (files []file, err error) {
	for _, f := range ansibleFiles {
		// The usual braces are Jinja's here.
		data, err := p.render("ansible/"+f.template+".tmpl", "<%", "%>")
		if err != nil {
			return nil, err
		}
		files = append(files, file{f.path, data})
	}

	// The role installs the same unit as init systemd writes, under a name that Ansible fills in.
	p.Name, p.InRole = "{{ flumec_agent_name }}", true
	unit, err := p.single(roleDir+"templates/agent.service.j2", "systemd")
	return append(files, unit...), err
}
