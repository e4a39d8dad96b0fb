"use strict";const e=require("./base.ofzbkdnf.cjs"),t=require("./section.ncubodcr.cjs"),n=e.Vn({version:e.Nn(1),head:e.Zn(),base:e.Zn(),plans:e.Cn(e.Zn()),publishedAt:e.Hn(e.Zn()),edited:e.Hn(e.wn()),unsettled:e.Hn(e.Cn(e.er([e.Zn(),e.Gn([`failed`,`partial`,`refused`,`waiting`])])))}),r={plan:`The plan`,delivery:`The first run after the merge`,notice:`Notice`},i=/^<!-- planlock (\{.*\}) -->/,a=/^<!-- planlock:(\w+) -->.*$/m;function o({ownComments:t,number:o,head:s,base:c}){let l=t.findLast(({body:e})=>i.test(e));if(!l)return;let{id:u,body:d,writtenAt:f,editedByOther:p}=l;return p?{id:u,record:{version:1,head:s,base:c,plans:[],edited:!0},parts:[]}:{id:u,record:{publishedAt:f,...function(t,r){let i=e.Yn(e.Kn(e.Zn(),e.Wn(),n),t);if(i.success)return i.output;let a=`A newer planlock may have written the one on pull request ${r}. Use one version in all jobs.`;throw new e.ra(e.ia(`Unreadable plan comment`,a))}(i.exec(d)?.[1]??``,o)},parts:function(e){let t=e.split(a);return t.flatMap((e,n)=>n%2&&e in r?[{kind:e,markdown:t[n+1]?.trim()??``}]:[])}(d)}}function s({kind:e,markdown:t}){return`

<!-- planlock:${e} --><details><summary>${r[e]}</summary>

${t}

<!-- planlock:end --></details>`}function c(n,r,i=[]){let a=`<!-- planlock ${JSON.stringify(n).replace(/[<>\u2028\u2029]/g,e=>`\\u${e.charCodeAt(0).toString(16).padStart(4,`0`)}`)} -->
<!-- planlock:${r.kind} -->

`,o=65458-Buffer.byteLength(a);if(o<8e3)throw new e.ra(e.ia(`Too many stacks in one pull request`,`One comment can name the plans of about 1,600 stacks. Split the change into several pull requests.`));let c=a+t.A(r.page,{bytes:o,rest:r.rest}),l=!0;for(let e of i.map(s))Buffer.byteLength(c+e)<=65458?c+=e:l=!1;return l?c:c+`

<!-- planlock:end -->

What this comment said before is in its edit history.`}function l(e,t){return`query($owner: String!, $repo: String!${e}) {
    viewer { login } repository(owner: $owner, name: $repo) { ${t} }
  }`}function u(e){return e?.__typename===`Bot`?`${e.login}[bot]`:e?.login}Object.defineProperty(exports,"a",{enumerable:!0,get:function(){return c}}),Object.defineProperty(exports,"i",{enumerable:!0,get:function(){return 65536}}),Object.defineProperty(exports,"n",{enumerable:!0,get:function(){return u}}),Object.defineProperty(exports,"o",{enumerable:!0,get:function(){return o}}),Object.defineProperty(exports,"r",{enumerable:!0,get:function(){return l}}),Object.defineProperty(exports,"t",{enumerable:!0,get:function(){return`pageInfo { hasNextPage endCursor }`}});