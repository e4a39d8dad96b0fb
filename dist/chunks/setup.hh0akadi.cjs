"use strict";Object.defineProperty(exports,Symbol.toStringTag,{value:`Module`});const e=require("./rolldown-runtime.k9vrs8lo.cjs");let t=require("node:fs"),n=require("node:path");const r=require("./base.mgtpz907.cjs"),i=require("./pipeline.m1oscbqz.cjs"),a=require("./survey.bz35upa5.cjs"),o=require("./table.cbr5l103.cjs");let s=require("node:url");const c=require("./engine.gzhplrjo.cjs");t=e.i(t,1),n=e.i(n,1);const l=`production`,u=`token.actions.githubusercontent.com`,d=e=>`\${{ vars.${e} }}`;function f({settings:e},t){let n=e.get(t);return n?.kind===`string`&&n.value||void 0}function p(e,t){return[...new Set(e.flatMap(({backend:e})=>t(e)??[]))].sort()}const m=e=>e.filter(({isOwn:e})=>e),h=e=>/^[\w./:@-]+$/.test(e)?e:`'${e.replaceAll(`'`,`'\\''`)}'`,g=e=>e.length===1&&e[0]||e;function _(e,t){return t.length?[{Effect:`Allow`,Action:g(e),Resource:g(t)}]:[]}function v(e=``){return e.startsWith(`cn-`)?`aws-cn`:e.startsWith(`us-gov-`)?`aws-us-gov`:`aws`}const y={title:`AWS`,backend:`s3`,providers:[`aws`,`awscc`],signIn:e=>({inputs:{role:d(`AWS_${e.toUpperCase()}_ROLE`)}}),script({name:e,branch:t},n){let r={plan:[`pull_request`,`ref:refs/heads/gh-readonly-queue/${t}/*`],apply:[`environment:${l}`]},i=[`plan`,`apply`].map(t=>{let i=function(e,t){let n=({backend:e})=>{let t=e.settings.get(`assume_role`);return f(t?.kind===`object`?{type:``,settings:t.entries}:e,`role_arn`)},r=t.filter(e=>!n(e)),i=(e,t,n)=>p(e,e=>{let[r,i]=[f(e,t),f(e,`region`)];return r&&(r.startsWith(`arn:`)?r:`arn:${v(i)}:${n(r,i??`*`)}`)}),a=(e,t=``)=>i(e,`bucket`,e=>`s3:::${e}${t}`),o=i(m(r),`dynamodb_table`,(e,t)=>`dynamodb:${t}:*:table/${e}`),s=i(r,`kms_key_id`,(e,t)=>`kms:${t}:*:key/${e}`),c=[`s3:PutObject`];r.some(({backend:e})=>f(e,`acl`))&&c.push(`s3:PutObjectAcl`),r.some(({backend:e})=>e.settings.has(`state_tags`)||e.settings.has(`lock_tags`))&&c.push(`s3:PutObjectTagging`);let l=a(m(r),`/*`),u=e===`plan`;return[..._([`s3:ListBucket`],a(r)),..._([`s3:GetObject`],a(r,`/*`).filter(e=>u||!l.includes(e))),...u?_(c,a(m(r),`/*.planlock/plans/*`)):_([`s3:GetObject`,...c,`s3:DeleteObject`],l),..._([`dynamodb:GetItem`,...u?[]:[`dynamodb:PutItem`,`dynamodb:DeleteItem`]],o),..._([`kms:Decrypt`,`kms:GenerateDataKey`],s),..._([`sts:AssumeRole`],u?[]:p(t,e=>n({backend:e})))]}(t,n);return[`aws iam create-role --role-name ${e}-${t} --assume-role-policy-document "$(cat <<EOF
${function(e){let t=[`$REPO`,`$REPO_WITH_IDS`].flatMap(t=>e.map(e=>`"repo:${t}:${e}"`));return`{ "Version": "2012-10-17", "Statement": [{
  "Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity", "Principal": { "Federated": "$AWS_OIDC" },
  "Condition": {
    "StringEquals": { "${u}:aud": "$AWS_AUDIENCE" },
    "StringLike": { "${u}:sub": [
      ${t.join(`,
      `)}
    ] }
  }
}] }`}(r[t])}
EOF
)" >/dev/null`,i.length&&`aws iam put-role-policy --role-name ${e}-${t} --policy-name state --policy-document ${h(function(e){return`{ "Version": "2012-10-17", "Statement": [
${e.map(e=>`  ${JSON.stringify(e)}`).join(`,
`)}
] }`}(i))}`,`gh variable set AWS_${t.toUpperCase()}_ROLE --body "$AWS_IAM:role/${e}-${t}"`].filter(Boolean).join(`
`)});return`AWS_CALLER=$(aws sts get-caller-identity --query Arn --output text)
AWS_IAM=arn:$(echo "$AWS_CALLER" | cut -d: -f2):iam::$(echo "$AWS_CALLER" | cut -d: -f5)
AWS_OIDC=$AWS_IAM:oidc-provider/${u}
case $AWS_IAM in arn:aws-cn:*) AWS_AUDIENCE=sts.amazonaws.com.cn ;; *) AWS_AUDIENCE=sts.amazonaws.com ;; esac
aws iam get-open-id-connect-provider --open-id-connect-provider-arn "$AWS_OIDC" >/dev/null 2>&1 ||
  aws iam create-open-id-connect-provider --url https://${u} --client-id-list "$AWS_AUDIENCE"

${i.join(`

`)}`}},b=`Microsoft.Storage/storageAccounts/blobServices/containers/blobs`,x=`((!(ActionMatches{'${b}/write'})) OR (@Resource[${b}:path] StringLike '*.planlock/plans/*'))`;function S(e){return p(e,e=>{let[t,n]=[f(e,`storage_account_name`),f(e,`container_name`)];return t&&n&&`${h(t)} ${h(n)}`})}const C={title:`Azure`,backend:`azurerm`,providers:[`azurerm`,`azuread`,`azapi`],precondition:': "${AZURE_GROUP:?Set AZURE_GROUP to the resource group that is to hold the two identities}"',signIn(e){let t=d(`AZURE_${e.toUpperCase()}_CLIENT_ID`),[n,r]=[d(`AZURE_TENANT_ID`),d(`AZURE_SUBSCRIPTION_ID`)];return{step:{uses:`azure/login@v3`,with:{"client-id":t,"tenant-id":n,"subscription-id":r}},env:{ARM_CLIENT_ID:t,ARM_TENANT_ID:n,ARM_SUBSCRIPTION_ID:r,ARM_USE_OIDC:`true`,ARM_USE_AZUREAD:`true`}}},script({name:e},t){let n=S(m(t)),r=`${e} plan writer`,i=S(t).flatMap(e=>[`AZURE_SCOPE=$(container_id ${e})`,`assign "$AZURE_PLAN" "Storage Blob Data Reader"`,...n.includes(e)?[`assign "$AZURE_PLAN" "${r}" --condition-version 2.0 \\
  --condition ${h(x)}`,`assign "$AZURE_APPLY" "Storage Blob Data Contributor"`]:[`assign "$AZURE_APPLY" "Storage Blob Data Reader"`]]),a=`# No built-in role writes blobs without also being able to delete their container.
az role definition create --output none --role-definition "$(cat <<EOF
{ "Name": "${r}", "Description": "Writes blobs", "Actions": [], "DataActions": ["${b}/write"],
  "AssignableScopes": ["/subscriptions/$AZURE_SUBSCRIPTION"] }
EOF
)"
`;return`AZURE_SUBSCRIPTION=$(az account show --query id --output tsv)
gh variable set AZURE_SUBSCRIPTION_ID --body "$AZURE_SUBSCRIPTION"
gh variable set AZURE_TENANT_ID --body "$(az account show --query tenantId --output tsv)"
${n.length?a:``}identity() { az identity create --name "${e}-$1" --resource-group "$AZURE_GROUP" --query "$2" --output tsv; }
trust() {
  az identity federated-credential create --identity-name "${e}-$1" --resource-group "$AZURE_GROUP" --name "$2" \\
    --issuer https://${u} --audiences api://AzureADTokenExchange --subject "$3" --output none
}
container_id() {
  account=$(az storage account show --name "$1" --query id --output tsv) && echo "$account/blobServices/default/containers/$2"
}
assign() {
  principal=$1 role=$2 && shift 2
  az role assignment create --assignee-object-id "$principal" --assignee-principal-type ServicePrincipal \\
    --role "$role" --scope "$AZURE_SCOPE" --output none "$@"
}
AZURE_PLAN=$(identity plan principalId)
AZURE_APPLY=$(identity apply principalId)
gh variable set AZURE_PLAN_CLIENT_ID --body "$(identity plan clientId)"
gh variable set AZURE_APPLY_CLIENT_ID --body "$(identity apply clientId)"
# Azure matches a subject exactly, so these do not cover a merge queue, whose branches have changing names.
trust plan github "repo:$REPO:pull_request"
trust plan github-ids "repo:$REPO_WITH_IDS:pull_request"
trust apply github "repo:$REPO:environment:${l}"
trust apply github-ids "repo:$REPO_WITH_IDS:environment:${l}"
${i.join(`
`)}`.trimEnd()}},w=e=>p(e,e=>f(e,`bucket`)),T={title:`Google Cloud`,backend:`gcs`,providers:[`google`,`google-beta`],signIn:e=>({step:{uses:`google-github-actions/auth@v3`,with:{workload_identity_provider:d(`GCP_IDENTITY_PROVIDER`),service_account:d(`GCP_${e.toUpperCase()}_ACCOUNT`)}}}),script({name:e,branch:t},n){let r=(t,n,r,i=`None`)=>`gcloud storage buckets add-iam-policy-binding ${h(`gs://${t}`)} --member="serviceAccount:${e}-${n}@$GCP_DOMAIN" \\
  --role=roles/storage.${r} --condition="${i}" >/dev/null`,i=w(m(n)),a=w(n).flatMap(e=>[r(e,`plan`,`objectViewer`),...i.includes(e)?[r(e,`plan`,`objectCreator`,`title=planlock-plans,expression=resource.name.extract('.planlock/plans/{name}').endsWith('.gz')`),r(e,`apply`,`objectUser`)]:[r(e,`apply`,`objectViewer`)]]),o=`assertion.sub.endsWith(':pull_request') || assertion.ref.startsWith('refs/heads/gh-readonly-queue/${t}/')`,s=`assertion.sub.endsWith(':environment:${l}') ? 'apply' : (${o}) ? 'plan' : 'none'`;return`GCP_PROJECT=$(gcloud config get project)
GCP_DOMAIN=$GCP_PROJECT.iam.gserviceaccount.com
gcloud services enable iam.googleapis.com iamcredentials.googleapis.com sts.googleapis.com
gcloud iam workload-identity-pools create ${e} --location=global
GCP_POOL=$(gcloud iam workload-identity-pools describe ${e} --location=global --format="value(name)")
# The subject is the run's ID, since that of a merge queue can pass Google's limit of 127 bytes.
gcloud iam workload-identity-pools providers create-oidc github --location=global --workload-identity-pool=${e} \\
  --issuer-uri=https://${u} --attribute-condition="assertion.repository_id == '$REPO_ID'" \\
  --attribute-mapping="google.subject=assertion.run_id,attribute.job=${s}"
gh variable set GCP_IDENTITY_PROVIDER --body "$GCP_POOL/providers/github"
for job in plan apply; do
  gcloud iam service-accounts create "${e}-$job"
  gcloud iam service-accounts add-iam-policy-binding "${e}-$job@$GCP_DOMAIN" --role=roles/iam.workloadIdentityUser \\
    --member="principalSet://iam.googleapis.com/$GCP_POOL/attribute.job/$job" >/dev/null
done
gh variable set GCP_PLAN_ACCOUNT --body "${e}-plan@$GCP_DOMAIN"
gh variable set GCP_APPLY_ACCOUNT --body "${e}-apply@$GCP_DOMAIN"
${i.length?`# A condition takes a bucket with uniform bucket-level access.
`:``}${a.join(`
`)}`.trimEnd()}};function E({stack:{state:e,problems:t,dir:n,tree:i}}){if(!e){let e=`What you pass to init as -backend-config goes into planlock.yml:

stacks:
  ${n}:
    backend_files: [FILE]`;return t.map(t=>t.detail?.endsWith(`-backend-config.`)?{...t,detail:`${t.detail}
${e}`}:t)}let{backend:a,location:o}=e;return a.type===`local`?i.relative((0,s.fileURLToPath)(o))?[r.aa(`The state would be lost`,"It lies in the checkout, which is thrown away after each job. Name an s3, gcs or azurerm backend, and run `planlock init -migrate-state`.",a.at)]:[r.ca(`The state is a local file`,`Only a self-hosted runner that has this file can reach it.`,a.at)]:[]}function D({stack:{state:e,home:t,env:n}}){if(!e)return[];let{backend:i}=e,a=[],o=[`profile`,`credentials`,`access_token`,`access_key`,`sas_token`,`client_secret`].find(e=>f(i,e));if(o){let t=`The backend at ${e.location} sets "${o}", which wins over the job's role. Remove it, and use the environment on your own machine.`;a.push(r.ca(`The backend names its own credentials`,t))}(i.settings.has(`assume_role`)||f(i,`role_arn`))&&a.push(r.ca(`The backend assumes a role of its own`,"The planning role may not assume a role that writes the state. Remove the setting, and name a role for each job under `role` in planlock.yml.",i.at));let{endpoint:s}=r.qt(i,{dir:t,env:n});return i.type===`s3`&&s&&!/\.amazonaws\.com\b/.test(s)&&a.push(r.ca(`The bucket is not on AWS`,"Unless it takes AWS roles, give each job its own keys as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, in place of `role`.")),a}function O({stack:{name:e,home:t,env:n},remoteStates:i}){let a=[];for(let e of i)r.dt(a,()=>r.qt(e,{dir:t,env:n}));return a.map(t=>({...t,summary:`${e} cannot read a remote state: ${t.summary}`}))}function k({modules:e}){return e.flatMap(({providers:e})=>[...e.values()]).flatMap(({name:e,body:t})=>{let n=e===`aws`?t.attributes([]).get(`profile`):void 0;return n&&r.Z(n,[])?[r.ca(`The provider names an AWS profile`,`A runner has no such profile. Remove it, and set AWS_PROFILE on your own machine.`,n.nameRange)]:[]})}function A({stack:{name:e,env:t},modules:n,providers:i}){let a=n.flatMap(e=>[...e.providers.values()]).filter(e=>e.name===`aws`);return!i.includes(`hashicorp/aws`)||t.AWS_REGION||t.AWS_DEFAULT_REGION||a.some(({body:e})=>e.attributes([]).has(`region`))?[]:[r.ca(`${e} names no region for its AWS provider`,'A runner has no default. Set "region" in the provider block, or AWS_REGION under `env` in planlock.yml.')]}function j({modules:e}){let t=({type:e,connections:t,at:n})=>{let i=t.flatMap(e=>[...e.attributes([]).values()]).map(e=>{let t=r.Z(e,[]);return[e.name,t===void 0?r.li():r.si(t)]}),a=c.Y({type:e,config:r.li(),connection:r.ri(i)});return a?[{...a,at:n}]:[]};return e.flatMap(({resources:e})=>[...e.values()]).flatMap(e=>e.provisioners.flatMap(t))}function M({stack:e,layout:t,variables:n}){let i=[...t.module(e.dir).variables.values()].filter(e=>!e.default&&!n.has(e.name)).map(e=>e.name),a=`Give ${i.join(`, `)} under \`variables\` or \`var_files\` in planlock.yml, or a secret as TF_VAR_${i[0]} in the \`env\` of both jobs.`;return i.length?[r.ca(`${e.name} has variables with no value`,a)]:[]}function N({stack:{dir:e,tree:t},layout:i}){let a=i.stacksIn([e]).flatMap(({settingFiles:e})=>e),o=e=>{let t=n.default.posix.dirname(e);return t===`.`||i.dirs.has(t)?t:o(t)},s=[...t.tracked.keys()].filter(t=>/\.tfvars(\.json)?$/.test(t)&&o(t)===e&&!a.includes(t)&&!(n.default.posix.dirname(t)===e&&r.b([n.default.posix.basename(t)]).length>0)),c=`Nothing reads ${s.join(`, `)}. What you pass as -var-file goes under \`var_files\` in planlock.yml, with \`environments\` if each file has a state of its own.`;return s.length?[r.ca(`${e} has variable files that are not used`,c)]:[]}function P({stack:{dir:e,tree:t},variables:i}){let a=[...new Set([...i.values()].filter(({at:e})=>e).map(({origin:t})=>n.default.posix.join(e,t)))].filter(e=>!t.tracked.has(e)),o=`git ignores ${a.join(`, `)}, so a job would plan without those values. Commit them, and give secrets as TF_VAR_name in the \`env\` of both jobs.`;return a.length?[r.aa(`${e} reads variables that a job would not have`,o)]:[]}function F({stack:e,layout:t,modules:n}){return!n.some(({files:e})=>e.some(({text:e})=>/\b(terraform|tofu)\.workspace\b/.test(e)))||t.stacksIn([e.dir]).some(({settings:e})=>e.workspace)?[]:[r.ca(`${e.name} reads terraform.workspace`,"Only the default workspace is planned. List the others under `environments` in planlock.yml, each with its `workspace`.")]}const I=[[/^atlantis\.ya?ml$/,`atlantis.yaml is not read`,`Its workspaces, variable files and order go into planlock.yml; see docs/migrating.md.`],[/(^|\/)terragrunt\.hcl$/,`Terragrunt is not supported`,`planlock reads no terragrunt.hcl, so a unit counts only if it has its own backend block and variables.`]],L=/(^|\/)(examples?|tests?|fixtures)(\/|$)/,R=/\/(builtin\/terraform|planlock)$/;async function z(e,t){let{home:i,env:a,workspace:o,state:s}=e,c=t.module(e.dir),l=[...t.problems(e.dir)],u=!r.oa(l),d=r.x(c,{dir:i,env:a,options:e.variables},u?l:[]),f=0,p=await r.T(c,{files:r.ct(i),variables:d,dir:i,cwd:i,env:a,workspace:o,fetchModule:async({source:e})=>{throw r.D(e),f++,new r.ia}},u?l:[]),m=[...new Set(r.W(p).map(({module:e})=>e))],h=e.reads.remoteStates.flatMap(e=>e.kind===`exact`?[e.backend]:[]),g={stack:e,layout:t,variables:d,modules:m,remoteModules:f,remoteStates:h,providers:function(e){let t=e.flatMap(({requiredProviders:e})=>[...e.values()].map(({source:e})=>e));return[...new Set(t.filter(e=>!R.test(e)).map(e=>e.replace(/^[^/]+\//,``)))].sort()}(m)};return{...g,states:[...s?[{backend:s.backend,isOwn:!0}]:[],...h.map(e=>({backend:e,isOwn:!1}))],diagnostics:[...l,...function(e){return[E,D,O,k,A,j,M,N,P,F].flatMap(t=>t(e))}(g)].map(t=>function(e,t){let r=t=>({...t,file:{...t.file,path:n.default.posix.join(e,t.file.path)}}),{at:i,related:a}=t;return{...t,at:i&&r(i),related:a?.map(e=>({...e,at:r(e.at)}))}}(e.dir,t))}}const B=e=>/^(\d|(true|false|null)$)/i.test(e)?`"${e}"`:e;function V(e,t){let n=Object.entries(t).map(([e,t])=>`
    ${e}: ${B(t)}`);return n.length?`
  ${e}:${n.join(``)}`:``}function H(e,{action:t,branch:n,clouds:i}){let a=e===`apply`,o=i.map(t=>t.signIn(e)),s=Object.assign({},...o.map(e=>e.inputs),{branch:n},a&&{plan:"${{ inputs.plan }}"}),c=Object.assign({},...o.map(e=>e.env)),l=[...i.length?[`id-token`]:[],`pull-requests`,`statuses`,...a?[`actions`,`issues`]:[]],u=[`- uses: actions/checkout@v6`,`- uses: actions/cache/restore@v5
  id: cache
  with:
    path: ~/.cache/planlock
    key: planlock-\${{ runner.os }}-\${{ runner.arch }}-\${{ hashFiles('**/.terraform.lock.hcl') }}`,...o.flatMap(({step:e})=>e?`- uses: ${e.uses}${a?``:`
  if: github.event_name == 'merge_group' || github.event.pull_request.head.repo.full_name == github.repository`}${V(`with`,e.with)}`:[]),`- uses: ${t}${V(`with`,s)}${V(`env`,c)}`,...a?[`# The drift check installs every stack's providers, and runs only merged code.
- uses: actions/cache/save@v5
  if: github.event_name == 'schedule' && steps.cache.outputs.cache-hit != 'true'
  with:
    path: ~/.cache/planlock
    key: \${{ steps.cache.outputs.cache-primary-key }}`]:[]];return`    permissions: { contents: read, ${l.map(e=>`${e}: write`).join(`, `)} }
    steps:
${r.Ri(u.join(`
`),`      `)}`}function U(e){return`name: planlock
on:
  pull_request:
    types: [opened, reopened, synchronize, edited]
  merge_group:
  push:
    branches: [${B(e.branch)}]
  issue_comment:
    types: [created]
  schedule:
    - cron: "17 * * * *" # finishes what a dropped or killed run left, and reports drift
  workflow_dispatch:
    inputs:
      plan:
        description: The ID of an offered plan to apply
jobs:
  plan:
    if: github.event_name == 'pull_request' || github.event_name == 'merge_group'
    runs-on: ubuntu-latest
${H(`plan`,e)}
  apply:
    if: >-
      contains(fromJSON('["push", "schedule", "workflow_dispatch"]'), github.event_name) ||
      startsWith(github.event.comment.body, '/planlock')
    runs-on: ubuntu-latest
    environment: ${l} # restrict it to the ${e.branch} branch
${H(`apply`,e)}
`}const W=`.github/workflows`,G=`${W}/planlock.yml`;async function K(e,t){let[n]=i.l(await e.git([`symbolic-ref`,`refs/remotes/origin/HEAD`],{allow:[128]})),a=t??n?.replace(`refs/remotes/origin/`,``)??await e.defaultBranch();if(/^\w[\w./-]*$/.test(a))return a;throw r.ea(`Unsupported branch name`,`Name the base with -base, in letters, digits and . _ / -, not "${a}".`)}async function q({git:e}){let[t=``]=i.l(await e([`config`,`--get`,`remote.origin.url`],{allow:[1]}));return`${/github\.com[:/](?:\d+\/)?([\w-]+)\//.exec(t)?.[1]??`your-org`}/planlock@main`}function J({clouds:e,branch:t,action:n,name:r},i,a){let o=[i.base&&` -base=${t}`,r!==`planlock`&&` -name=${r}`].filter(Boolean).join(``);return`Next:
${[a&&`Mend the errors above, and run this again.`,!i.action&&`Keep a copy of planlock at ${n}, or change \`uses\` in the workflow.`,e.length&&`Create the roles with the script above: planlock setup${o} -print=roles > roles.sh && sh roles.sh`,e.length&&`Let ${r}-plan read the objects that your providers manage, and ${r}-apply change them.`,`Commit the workflow. A pull request that changes a stack then gets its plan as a comment.`,`Protect ${t}: require a review, and the status "planlock".`].filter(Boolean).map((e,t)=>`  ${t+1}. ${e}`).join(`
`)}`}exports.setUp=async function(e,s){let{terminal:c}=e,u=Object.fromEntries(Object.entries(e.env).filter(([e])=>!/^(TF|AWS|ARM|GOOGLE)_/.test(e))),d=await i.a.open(e.dir,u),{layout:f,stacks:p,mistakes:m}=await a.survey(d),h=await Promise.all(p.map(e=>z(e,f))),g=[...m,...h.flatMap(e=>e.diagnostics),...function(e,t){let{tracked:i}=e.tree,a=[...i.keys()],o=I.filter(([e])=>a.some(t=>e.test(t))).map(([,e,t])=>r.ca(e,t)),s=new Set(t.flatMap(({stack:e,modules:t})=>t.map(({dir:t})=>n.default.posix.join(e.dir,t)))),c=[...e.dirs].filter(t=>!s.has(t)&&!L.test(t)&&!e.settings.ignores(t)&&e.module(t).providers.size);if(c.length){let e=`These configure a provider but have no backend block: ${c.join(`, `)}. Give each a backend, or list it under \`ignore\` in planlock.yml.`;o.push(r.ca(`Some folders are not planned`,e))}let l=t.filter(({providers:e,remoteModules:t})=>e.length||t).map(({stack:e})=>e.dir),u=[...new Set(l)].filter(e=>!i.has(n.default.posix.join(e,r._)));if(u.length){let e=`Each plan would take the newest providers in ${u.join(`, `)}. Run \`planlock init\` there, and commit the file.`;o.push(r.ca(`Some stacks have no ${r._} in git`,e))}return o}(f,h)];if(!p.length){let e=`No folder of ${d.root} has a backend block. Add an s3, gcs or azurerm backend to each root module, and run \`planlock init -migrate-state\` there.`;throw new r.ia(...g,r.aa(`No stacks`,e))}let _={name:s.name,branch:await K(d,s.base),action:s.action??await q(d),clouds:function(e){let t=e.flatMap(({modules:e,remoteStates:t})=>[e[0]?.backend,...t].map(e=>e?.type)),r=e.flatMap(e=>e.providers.map(e=>n.default.posix.basename(e)));return[y,T,C].filter(e=>t.includes(e.backend)||e.providers.some(e=>r.includes(e)))}(h)},v=function(e,t,n){var r;let{name:i,branch:a}=t,o=e.map(e=>`# ${e.title}
${e.script(t,n.filter(({backend:t})=>t.type===e.backend))}`);return`#!/bin/sh
# Creates the roles ${i}-plan and ${i}-apply with their rights to the states, and tells the workflow their names.
# Run it once in this checkout, signed in as an administrator to gh and to the cloud's own command-line tool.
${[`set -eu`,...e.flatMap(({precondition:e})=>e??[])].join(`
`)}

# GitHub. A token names the repository in one of two ways, depending on its age.
REPO=$(gh api 'repos/{owner}/{repo}' --jq .full_name)
REPO_ID=$(gh api "repos/$REPO" --jq .id)
OWNER_ID=$(gh api "repos/$REPO" --jq .owner.id)
REPO_WITH_IDS=\${REPO%/*}@$OWNER_ID/\${REPO#*/}@$REPO_ID
${r=a,`ENVIRONMENT=repos/$REPO/environments/${l}
EXISTING=$(gh api --paginate "repos/$REPO/environments" --jq '.environments[].name')
if ! echo "$EXISTING" | grep -qix ${l}; then
  gh api --silent --method PUT "$ENVIRONMENT" \\
    -F 'deployment_branch_policy[protected_branches]=false' -F 'deployment_branch_policy[custom_branch_policies]=true'
  gh api --silent --method POST "$ENVIRONMENT/deployment-branch-policies" -f name=${r}
elif [ "$(gh api "$ENVIRONMENT" --jq '.deployment_branch_policy.custom_branch_policies')" != true ] ||
  [ "$(gh api "$ENVIRONMENT/deployment-branch-policies" --jq '.branch_policies[].name')" != ${r} ]; then
  echo 'Restrict the deployment branches of the environment "${l}" to ${r} alone, and run this again.' >&2
  exit 1
fi`}

${o.join(`

`)}

echo "Done. Now let ${i}-plan read the objects that your providers manage, and ${i}-apply change them."
`}(_.clouds,_,h.flatMap(({states:e})=>e));if(r.oa(g)&&(e.exitCode=1),s.print)return c.diagnostics(g.filter(({severity:e})=>e===`error`)),c.print((s.print===`roles`?v:U(_)).trimEnd());_.clouds.length&&c.print(v),c.print(function(e){let t=e.map(({stack:e,providers:t,diagnostics:n})=>[e.name,r.oa(n)?`no`:`yes`,e.state?.location??`-`,t.join(`, `)||`-`,e.upstream.map(({name:e})=>e).join(`, `)||`-`]),n=e.reduce((e,{remoteModules:t})=>e+t,0),i=n?`

Not looked into: ${r.Bi(n,`remote module`)}. \`planlock validate\` in a stack checks those.`:``;return o.t([[`STACK`,`READY`,`STATE`,`PROVIDERS`,`AFTER`],...t])+i}(h)),c.diagnostics(g),c.print(`
${function(e,r){let i=n.default.join(e,W);t.default.mkdirSync(i,{recursive:!0});let a=e=>t.default.readFileSync(n.default.join(i,e),`utf8`),o=t.default.readdirSync(i).filter(e=>/\.ya?ml$/.test(e)).find(e=>n.default.parse(e).name===`planlock`||/^[\s-]*uses:\s*\S+\/planlock\b/m.test(a(e)));return o===void 0?(t.default.writeFileSync(n.default.join(e,G),r,{flag:`wx`}),`Wrote ${G}.`):a(o).replaceAll(`\r
`,`
`)===r?`${W}/${o} is up to date.`:`Left ${W}/${o} as it is. To compare: planlock setup -print=workflow`}(d.root,U(_))}

${J(_,s,r.oa(g))}`)};