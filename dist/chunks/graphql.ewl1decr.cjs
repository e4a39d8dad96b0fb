"use strict";const e=require("./base.mgtpz907.cjs"),t=require("./section.bkmbffp4.cjs"),n=e.Hn({version:e.Pn(1),head:e.Qn(),base:e.Qn(),plans:e.wn(e.Qn()),publishedAt:e.Un(e.Qn()),edited:e.Un(e.Tn()),unsettled:e.Un(e.wn(e.tr([e.Qn(),e.Kn([`failed`,`partial`,`refused`,`waiting`])])))}),r={plan:`The plan`,delivery:`The first run after the merge`,notice:`Notice`},i=/^<!-- planlock (\{.*\}) -->/,a=/^<!-- planlock:(\w+) -->.*$/m;function o({ownComments:t,number:o,head:s,base:c}){let l=t.findLast(({body:e})=>i.test(e));if(!l)return;let{id:u,body:d,writtenAt:f,editedByOther:p}=l;return p?{id:u,record:{version:1,head:s,base:c,plans:[],edited:!0},parts:[]}:{id:u,record:{publishedAt:f,...function(t,r){let i=e.Xn(e.qn(e.Qn(),e.Gn(),n),t);if(i.success)return i.output;let a=`A newer planlock may have written the one on pull request ${r}. Use one version in all jobs.`;throw new e.ia(e.aa(`Unreadable plan comment`,a))}(i.exec(d)?.[1]??``,o)},parts:function(e){let t=e.split(a);return t.flatMap((e,n)=>n%2&&e in r?[{kind:e,markdown:t[n+1]?.trim()??``}]:[])}(d)}}function s({kind:e,markdown:t}){return`

<!-- planlock:${e} --><details><summary>${r[e]}</summary>

${t}

<!-- planlock:end --></details>`}function c(n,r,i=[]){let a=`<!-- planlock ${JSON.stringify(n).replace(/[<>\u2028\u2029]/g,e=>`\\u${e.charCodeAt(0).toString(16).padStart(4,`0`)}`)} -->
<!-- planlock:${r.kind} -->

`,o=65458-Buffer.byteLength(a);if(o<8e3)throw new e.ia(e.aa(`Too many stacks in one pull request`,`One comment can name the plans of about 1,600 stacks. Split the change into several pull requests.`));let c=a+t.A(r.page,{bytes:o,rest:r.rest}),l=!0;for(let e of i.map(s))Buffer.byteLength(c+e)<=65458?c+=e:l=!1;return l?c:c+`

<!-- planlock:end -->

What this comment said before is in its edit history.`}function l(e,t){return`query($owner: String!, $repo: String!${e}) {
    viewer { login } repository(owner: $owner, name: $repo) { ${t} }
  }`}function u(e){return e?.__typename===`Bot`?`${e.login}[bot]`:e?.login}Object.defineProperty(exports,"a",{enumerable:!0,get:function(){return c}}),Object.defineProperty(exports,"i",{enumerable:!0,get:function(){return 65536}}),Object.defineProperty(exports,"n",{enumerable:!0,get:function(){return u}}),Object.defineProperty(exports,"o",{enumerable:!0,get:function(){return o}}),Object.defineProperty(exports,"r",{enumerable:!0,get:function(){return l}}),Object.defineProperty(exports,"t",{enumerable:!0,get:function(){return`pageInfo { hasNextPage endCursor }`}});