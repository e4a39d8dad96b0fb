"use strict";Object.defineProperty(exports,Symbol.toStringTag,{value:`Module`});const e=require("./rolldown-runtime.k9vrs8lo.cjs");let t=require("node:fs"),n=require("node:os"),r=require("node:path");const i=require("./base.mgtpz907.cjs"),a=require("./pipeline.m1oscbqz.cjs"),o=require("./delivery.lb5febpf.cjs"),s=require("./proposal.me06bv8e.cjs");t=e.i(t,1),n=e.i(n,1),r=e.i(r,1);const c={NAME:`planlock demo`,EMAIL:`demo@planlock.invalid`};var l=class{cloud;cli;options;scenes=0;constructor(e,n){this.cli=e,this.cloud=r.default.join(n,`cloud`),this.options={dir:r.default.join(n,`repository`),env:function(e){let t=[`AUTHOR`,`COMMITTER`].flatMap(e=>Object.entries(c).map(([t,n])=>[`GIT_${e}_${t}`,n])),n=Object.entries(e).filter(([e])=>!/^(GIT|TF)_/.test(e));return{...Object.fromEntries([...n,...t]),GIT_CONFIG_GLOBAL:`/dev/null`,GIT_CONFIG_NOSYSTEM:`1`}}(e.env),signal:e.signal};for(let e of[this.cloud,r.default.join(this.options.dir,`site`)])t.default.mkdirSync(e,{recursive:!0})}scene(e){let{terminal:t}=this.cli;t.write(`
${t.paint(`bold`,`${++this.scenes}. ${e}`)}
`)}async git(...e){await a.c(this.options.dir,this.options.env)(e)}async propose(e,n){await this.git(`checkout`,`-b`,e);for(let[e,i]of Object.entries(n))t.default.writeFileSync(r.default.join(this.options.dir,`site`,e),i);await this.git(`add`,`--verbose`,`--`,...Object.keys(n).map(e=>`site/${e}`)),await this.git(`commit`,`-m`,e);let i=await a.t(this.options);this.show(`planlock propose    # on the branch ${e}`,s.a(i),a.tt(i),0),await this.git(`checkout`,`main`)}async merge(e,t=0){return await this.git(`merge`,`--no-ff`,`-m`,`Merge ${e}`,e),this.deliver(`git merge ${e} && planlock deliver`,void 0,t)}async deliver(e,n,s=0){let c=await a.r({...this.options,planId:n});this.show(e,o.a(c),a.Q(c),s);let l=t.default.readdirSync(this.cloud).map(e=>`${e} = ${i._r(t.default.readFileSync(r.default.join(this.cloud,e),`utf8`))}`);return this.cli.terminal.print(`
  The cloud now holds: ${l.join(`, `)}`),c}show(e,t,n,r){let a=t.replace(/<\/?(details|summary|sub|b)>/g,``).replace(/<\/?code>/g,"`").replace(/\n{3,}/g,`

`).trim().split(`
`);if(this.cli.terminal.print(`
  $ ${e}
${a.map(e=>`  | ${e}`.trimEnd()).join(`
`)}`),n!==r)throw new i.ia(i.aa(`The demo went wrong`,`That ended with status ${n}, not ${r}.`))}};async function u(e,t){let n=t=>`${i._r(e.cloud).slice(0,-1)}/${t}"`,r=(...e)=>`locals {
  pages = toset([${e.map(i._r).join(`, `)}])
}
`,a=e=>`resource "planlock_file" "page" {
  for_each = local.pages
  filename = ${n("${each.key}")}
  content  = "${e} \${each.key}"
}
`;await e.git(`init`,`--initial-branch=main`),await e.git(`commit`,`--allow-empty`,`-m`,`Start`),e.scene(`A pull request adds a stack. It gets its plan as a comment, and nothing changes yet.`);let o=`terraform {
  backend "local" {
    path = ${i._r(t)}
  }
}
`;await e.propose(`first-page`,{"backend.tf":o,"names.tf":r(`home`),"pages.tf":a(`Hello`)}),e.scene(`The merge applies exactly that plan.`),await e.merge(`first-page`),e.scene(`Three pull requests are open at once. None blocks another.`),await e.propose(`more-pages`,{"names.tf":r(`home`,`shop`)}),await e.propose(`new-greeting`,{"pages.tf":a(`Welcome`)}),await e.propose(`robots`,{"robots.tf":`resource "planlock_file" "robots" {
  filename = ${n(`robots`)}
  content  = "Allow"
}
`}),e.scene(`Two of them touch different objects, so both land with no new plan.`),await e.merge(`more-pages`),await e.merge(`robots`),e.scene(`The third is stale: it would now change a page that its reviewers never saw. It is refused.`);let s=(await e.merge(`new-greeting`,3)).offers[0]?.plan?.id;e.scene(`Someone reviews the fresh plan and applies it.`),await e.deliver(`planlock deliver --plan ${s}`,s)}exports.playDemo=async function(e,i){let a=t.default.realpathSync(t.default.mkdtempSync(r.default.join(n.default.tmpdir(),`planlock-demo-`)));try{await u(new l(e,a),r.default.join(a,`bucket`,`site.tfstate`)),i&&e.terminal.print(`
The repository, the bucket and the cloud are in ${a}.`)}finally{i||t.default.rmSync(a,{recursive:!0,force:!0,maxRetries:3})}};