# How each relation is worded. Model-written. {subject} is the only placeholder.
#   labels     names by which a file of chains may call the relation; the first stands in for a missing label
#   kind       what sort of thing its object is
#   phrase     names the object without giving it away; it becomes the subject of a two-hop question
#   stem       a sentence that the object completes
#   questions  the paraphrases; the first is also the frame of a two-hop question
#   clozes     further such sentences, which a base model gets in place of the questions; the first is the frame
P17:
  labels: [country]
  kind: country
  phrase: the country where {subject} is located
  stem: The country of {subject} is
  questions:
    - In which country is {subject}?
    - Which country is {subject} in?
    - What country is {subject} located in?
    - Which country is home to {subject}?
    - In what country can you find {subject}?
    - To which country does {subject} belong?
  clozes:
    - The country where {subject} is located is
    - The name of the country that {subject} is in is
    - "{subject} is located in the country called"
    - "{subject} is in the country of"
    - "{subject} belongs to the country of"
P19:
  labels: [place of birth, birthplace, born in]
  kind: place
  phrase: the birthplace of {subject}
  stem: The birthplace of {subject} is
  questions:
    - In which city was {subject} born?
    - What is the birthplace of {subject}?
    - Which city was {subject} born in?
    - What city is the place of birth of {subject}?
    - In what town or city was {subject} born?
    - Which city is the birthplace of {subject}?
  clozes:
    - "{subject} was born in the city of"
    - "{subject} was born in"
    - "{subject} is a native of the city of"
    - The city where {subject} was born is
    - The home town of {subject} is
P20:
  labels: [place of death, died in]
  kind: place
  phrase: the place where {subject} died
  stem: The place where {subject} died is
  questions:
    - In which city did {subject} die?
    - What is the place of death of {subject}?
    - Which city did {subject} die in?
    - In what town or city did {subject} pass away?
    - In which city did the life of {subject} end?
    - What city was {subject} in at the time of death?
  clozes:
    - "{subject} died in the city of"
    - "{subject} died in"
    - "{subject} passed away in the city of"
    - The city where {subject} died is
    - The life of {subject} ended in the city of
P27:
  labels: [country of citizenship, citizenship, citizen of]
  kind: country
  phrase: the country of citizenship of {subject}
  stem: The country of citizenship of {subject} is
  questions:
    - Which country is {subject} from?
    - What is the country of citizenship of {subject}?
    - Of which country is {subject} a citizen?
    - What country does {subject} come from?
    - Which country counts {subject} among its citizens?
    - What is the home country of {subject}?
  clozes:
    - "{subject} is a citizen of"
    - "{subject} comes from the country of"
    - The home country of {subject} is
    - "{subject} holds the citizenship of"
    - "{subject} is a national of"
P30:
  labels: [continent]
  kind: continent
  phrase: the continent where {subject} is located
  stem: The continent of {subject} is
  questions:
    - On which continent is {subject}?
    - Which continent is {subject} in?
    - What continent is {subject} part of?
    - To which continent does {subject} belong?
    - On what continent can you find {subject}?
    - Which continent contains {subject}?
  clozes:
    - "{subject} is on the continent of"
    - "{subject} is located in the continent of"
    - The continent where {subject} is located is
    - "{subject} is part of the continent of"
    - "{subject} belongs to the continent of"
P35:
  labels: [head of state]
  kind: person
  phrase: the head of state of {subject}
  stem: The head of state of {subject} is
  questions:
    - Who is the head of state of {subject}?
    - Who serves as head of state in {subject}?
    - What is the name of the head of state of {subject}?
    - Which person is the head of state of {subject}?
    - Who holds the highest office of state in {subject}?
    - Who does {subject} have as its head of state?
  clozes:
    - The head of state of {subject} is
    - The name of the head of state of {subject} is
    - "{subject} has as its head of state"
    - In {subject}, the head of state is
    - The person who is head of state in {subject} is
P36:
  labels: [capital, capital city]
  kind: city
  phrase: the capital of {subject}
  stem: The capital of {subject} is
  questions:
    - What is the capital of {subject}?
    - Which city is the capital of {subject}?
    - What is the capital city of {subject} called?
    - Which city serves as the capital of {subject}?
    - What city does {subject} have as its capital?
    - What is the name of the capital of {subject}?
  clozes:
    - The capital of {subject} is
    - The capital city of {subject} is
    - "{subject} has its capital in"
    - The seat of government of {subject} is
    - The city that serves as the capital of {subject} is
P37:
  labels: [official language]
  kind: language
  phrase: the official language of {subject}
  stem: The official language of {subject} is
  questions:
    - What is the official language of {subject}?
    - Which language is official in {subject}?
    - What language has official status in {subject}?
    - Which language does the government of {subject} use?
    - What language is officially spoken in {subject}?
    - Which language does {subject} have as its official language?
  clozes:
    - The official language of {subject} is
    - In {subject}, the official language is
    - The language spoken in {subject} is
    - People in {subject} speak
    - The government of {subject} writes its laws in
P40:
  labels: [child]
  kind: person
  phrase: the child of {subject}
  stem: The child of {subject} is
  questions:
    - Who is the child of {subject}?
    - What is the name of a child of {subject}?
    - Who is a son or daughter of {subject}?
    - Whose parent is {subject}?
    - Which person is a child of {subject}?
    - Who has {subject} as a parent?
  clozes:
    - The child of {subject} is
    - "{subject} is the parent of"
    - "{subject} had a child named"
    - The name of the child of {subject} is
    - Among the children of {subject} is
P50:
  labels: [author, written by]
  kind: person
  phrase: the author of {subject}
  stem: The author of {subject} is
  questions:
    - Who is the author of {subject}?
    - Who wrote {subject}?
    - By whom was {subject} written?
    - Which author wrote {subject}?
    - What is the name of the writer of {subject}?
    - Who was {subject} written by?
  clozes:
    - The author of {subject} is
    - "{subject} was written by"
    - "{subject} is a work by the writer"
    - The writer of {subject} is
    - The person who wrote {subject} is
P69:
  labels: [educated at, alma mater]
  kind: school
  phrase: the school where {subject} studied
  stem: The school where {subject} studied is
  questions:
    - At which school or university did {subject} study?
    - Which institution educated {subject}?
    - What is the alma mater of {subject}?
    - Which school or university did {subject} attend?
    - At what institution was {subject} educated?
    - At which institution was {subject} a student?
  clozes:
    - "{subject} was educated at"
    - "{subject} studied at"
    - "{subject} graduated from"
    - The alma mater of {subject} is
    - "{subject} was a student at"
P106:
  labels: [occupation, profession]
  kind: occupation
  phrase: the occupation of {subject}
  stem: The occupation of {subject} is
  questions:
    - What is the occupation of {subject}?
    - What is the profession of {subject}?
    - What does {subject} do for a living?
    - Which profession is {subject} known for?
    - What job does {subject} have?
    - What is {subject} by profession?
  clozes:
    - The occupation of {subject} is
    - "{subject} works as a"
    - By profession, {subject} is a
    - The profession of {subject} is
    - "{subject} made a living as a"
P108:
  labels: [employer, works for]
  kind: organisation
  phrase: the employer of {subject}
  stem: The employer of {subject} is
  questions:
    - Which organization employs {subject}?
    - Who is the employer of {subject}?
    - Which organization does {subject} work for?
    - By which organization is {subject} employed?
    - What is the name of the employer of {subject}?
    - At which organization does {subject} have a job?
  clozes:
    - "{subject} works for"
    - "{subject} is employed by"
    - "{subject} is an employee of"
    - The organization that employs {subject} is
    - "{subject} holds a job at"
P112:
  labels: [founded by, founder]
  kind: person
  phrase: the founder of {subject}
  stem: The founder of {subject} is
  questions:
    - Who founded {subject}?
    - Who is the founder of {subject}?
    - By whom was {subject} founded?
    - Who established {subject}?
    - What is the name of the founder of {subject}?
    - Who started {subject}?
  clozes:
    - "{subject} was founded by"
    - "{subject} was established by"
    - "{subject} was started by"
    - The person who founded {subject} is
    - The name of the founder of {subject} is
P136:
  labels: [genre]
  kind: genre
  phrase: the genre of {subject}
  stem: The genre of {subject} is
  questions:
    - What is the genre of {subject}?
    - Which genre is {subject} associated with?
    - What genre is {subject} known for?
    - With which genre is {subject} linked?
    - Under what genre is {subject} classed?
    - Which genre best describes {subject}?
  clozes:
    - The genre of {subject} is
    - "{subject} belongs to the genre of"
    - "{subject} is known for the genre of"
    - The style of {subject} is
    - "{subject} is an example of the genre called"
P159:
  labels: [headquarters location, headquarters]
  kind: city
  phrase: the city where {subject} has its headquarters
  stem: The headquarters of {subject} are in
  questions:
    - Which city is home to the headquarters of {subject}?
    - In which city is {subject} headquartered?
    - In what city is {subject} based?
    - Which city is the head office of {subject} in?
    - In which city does {subject} have its main office?
    - What city hosts the headquarters of {subject}?
  clozes:
    - "{subject} is headquartered in the city of"
    - "{subject} is based in the city of"
    - "{subject} has its head office in"
    - The city where {subject} is based is
    - The main office of {subject} is in
P169:
  labels: [chief executive officer, CEO]
  kind: person
  phrase: the CEO of {subject}
  stem: The CEO of {subject} is
  questions:
    - Who is the CEO of {subject}?
    - Who is the chief executive of {subject}?
    - Who runs {subject} as its CEO?
    - What is the name of the CEO of {subject}?
    - Which person is the chief executive officer of {subject}?
    - Who holds the post of CEO at {subject}?
  clozes:
    - The CEO of {subject} is
    - The chief executive officer of {subject} is
    - "{subject} is run by its chief executive,"
    - The name of the CEO of {subject} is
    - The chief executive who leads {subject} is
P170:
  labels: [creator, created by]
  kind: person
  phrase: the creator of {subject}
  stem: The creator of {subject} is
  questions:
    - Who created {subject}?
    - Who is the creator of {subject}?
    - By whom was {subject} created?
    - Who made {subject}?
    - What is the name of the creator of {subject}?
    - Whose creation is {subject}?
  clozes:
    - "{subject} was created by"
    - "{subject} is a creation of"
    - The person who created {subject} is
    - "{subject} was made by"
    - The name of the creator of {subject} is
P175:
  labels: [performer, performed by]
  kind: performer
  phrase: the performer of {subject}
  stem: The performer of {subject} is
  questions:
    - Who performed {subject}?
    - Who is the performer of {subject}?
    - By whom was {subject} performed?
    - Which artist performed {subject}?
    - What is the name of the performer of {subject}?
    - Who is known for performing {subject}?
  clozes:
    - "{subject} was performed by"
    - "{subject} was recorded by"
    - The artist who performed {subject} is
    - "{subject} is a work by the artist"
    - The name of the performer of {subject} is
P176:
  labels: [manufacturer, made by]
  kind: company
  phrase: the manufacturer of {subject}
  stem: The manufacturer of {subject} is
  questions:
    - Which company makes {subject}?
    - Who is the manufacturer of {subject}?
    - Which company manufactures {subject}?
    - By which company is {subject} made?
    - What company produces {subject}?
    - What is the name of the maker of {subject}?
  clozes:
    - "{subject} is manufactured by"
    - "{subject} is made by"
    - "{subject} is produced by"
    - The company that makes {subject} is
    - "{subject} is a product of"
P178:
  labels: [developer, developed by]
  kind: company
  phrase: the developer of {subject}
  stem: The developer of {subject} is
  questions:
    - Which company developed {subject}?
    - Who is the developer of {subject}?
    - Who developed {subject}?
    - By which company was {subject} developed?
    - What company is behind {subject}?
    - What is the name of the developer of {subject}?
  clozes:
    - "{subject} was developed by"
    - "{subject} is a product of"
    - The company that developed {subject} is
    - "{subject} was made by"
    - The name of the developer of {subject} is
P286:
  labels: [head coach, coach]
  kind: person
  phrase: the head coach of {subject}
  stem: The head coach of {subject} is
  questions:
    - Who is the head coach of {subject}?
    - Who coaches {subject}?
    - By whom is {subject} coached?
    - What is the name of the head coach of {subject}?
    - Which person is the coach of {subject}?
    - Who holds the post of head coach at {subject}?
  clozes:
    - The head coach of {subject} is
    - "{subject} is coached by"
    - The coach of {subject} is
    - The name of the head coach of {subject} is
    - The person who coaches {subject} is
P364:
  labels: [original language of film or TV show, original language]
  kind: language
  phrase: the original language of {subject}
  stem: The original language of {subject} is
  questions:
    - What is the original language of {subject}?
    - In which language was {subject} originally made?
    - Which language was {subject} first released in?
    - What language is the original version of {subject} in?
    - In what language was {subject} produced?
    - Which language is spoken in the original of {subject}?
  clozes:
    - The original language of {subject} is
    - "{subject} was originally made in the language"
    - "{subject} was filmed in the language"
    - The language spoken in {subject} is
    - The dialogue of {subject} is in
P407:
  labels: [language of work or name, language]
  kind: language
  phrase: the language of {subject}
  stem: The language of {subject} is
  questions:
    - What is the language of {subject}?
    - In which language is {subject} written?
    - Which language is {subject} in?
    - What language does {subject} use?
    - In what language was {subject} published?
    - Which language is used in {subject}?
  clozes:
    - "{subject} is written in the language"
    - "{subject} was written in"
    - The language in which {subject} is written is
    - "{subject} is published in the language"
    - The text of {subject} is in
P413:
  labels: [position played on team / speciality, position played on team, playing position]
  kind: position
  phrase: the playing position of {subject}
  stem: The playing position of {subject} is
  questions:
    - What is the playing position of {subject}?
    - Which position does {subject} play?
    - In what position does {subject} play?
    - What position on the team does {subject} have?
    - Which position is {subject} known for playing?
    - What role does {subject} play on the field?
  clozes:
    - "{subject} plays in the position of"
    - "{subject} plays as a"
    - The position that {subject} plays is
    - On the field, {subject} is a
    - The role of {subject} in the team is
P449:
  labels: [original broadcaster, original network]
  kind: network
  phrase: the network that first aired {subject}
  stem: The network that first aired {subject} is
  questions:
    - Which network first aired {subject}?
    - On which network did {subject} premiere?
    - What is the original broadcaster of {subject}?
    - Which channel originally showed {subject}?
    - On what network was {subject} first broadcast?
    - What is the original network of {subject}?
  clozes:
    - "{subject} was first aired on"
    - "{subject} premiered on"
    - "{subject} was originally broadcast by"
    - The original network of {subject} is
    - "{subject} made its debut on the network"
P488:
  labels: [chairperson, chair]
  kind: person
  phrase: the chairperson of {subject}
  stem: The chairperson of {subject} is
  questions:
    - Who is the chairperson of {subject}?
    - Who chairs {subject}?
    - Who presides over {subject}?
    - What is the name of the chair of {subject}?
    - By whom is {subject} chaired?
    - Which person serves as chair of {subject}?
  clozes:
    - The chairperson of {subject} is
    - "{subject} is chaired by"
    - The chair of {subject} is
    - The person who chairs {subject} is
    - The name of the chairperson of {subject} is
P495:
  labels: [country of origin]
  kind: country
  phrase: the country of origin of {subject}
  stem: The country of origin of {subject} is
  questions:
    - What is the country of origin of {subject}?
    - Which country does {subject} come from?
    - In which country did {subject} originate?
    - From what country is {subject} originally?
    - Which country gave the world {subject}?
    - In what country was {subject} first made?
  clozes:
    - "{subject} comes from the country of"
    - "{subject} was created in the country of"
    - "{subject} originated in"
    - The country where {subject} was made is
    - The home country of {subject} is
P641:
  labels: [sport]
  kind: sport
  phrase: the sport of {subject}
  stem: The sport of {subject} is
  questions:
    - Which sport is associated with {subject}?
    - What is the sport of {subject}?
    - What sport is {subject} known for?
    - With which sport is {subject} linked?
    - In which sport would you come across {subject}?
    - Which sport does {subject} belong to?
  clozes:
    - "{subject} is associated with the sport of"
    - "{subject} is known for the sport of"
    - The sport that {subject} is linked to is
    - "{subject} takes part in the sport of"
    - The game that {subject} is known for is
P740:
  labels: [location of formation, formed in]
  kind: place
  phrase: the place of formation of {subject}
  stem: The place where {subject} was formed is
  questions:
    - In which city was {subject} formed?
    - In what city was {subject} founded?
    - Which city was {subject} started in?
    - What is the place of formation of {subject}?
    - In which city did {subject} begin?
    - Which city saw the founding of {subject}?
  clozes:
    - "{subject} was formed in the city of"
    - "{subject} was founded in the city of"
    - "{subject} started out in"
    - The city where {subject} was founded is
    - "{subject} was established in the city of"
P800:
  labels: [notable work, notable works]
  kind: work
  phrase: the best-known work of {subject}
  stem: The best-known work of {subject} is
  questions:
    - What is the best-known work of {subject}?
    - Which work is {subject} famous for?
    - What is a notable work by {subject}?
    - For which work is {subject} known?
    - What is the title of a major work by {subject}?
    - Which work made {subject} famous?
  clozes:
    - "{subject} is best known for the work"
    - The most famous work of {subject} is
    - "{subject} is famous for"
    - A notable work by {subject} is
    - The masterpiece of {subject} is
P937:
  labels: [work location]
  kind: place
  phrase: the place where {subject} worked
  stem: The place where {subject} worked is
  questions:
    - In which city did {subject} work?
    - What is the work location of {subject}?
    - Which city did {subject} work in?
    - In what city was {subject} active?
    - Which city was the place of work of {subject}?
    - In which city did {subject} have a career?
  clozes:
    - "{subject} worked in the city of"
    - "{subject} used to work in"
    - The city where {subject} worked is
    - "{subject} made a career in the city of"
    - "{subject} was employed in the city of"
P1037:
  labels: [director / manager, manager/director, manager]
  kind: person
  phrase: the manager of {subject}
  stem: The manager of {subject} is
  questions:
    - Who manages {subject}?
    - Who is the manager of {subject}?
    - Who is the director of {subject}?
    - By whom is {subject} managed?
    - What is the name of the manager of {subject}?
    - Which person is in charge of {subject}?
  clozes:
    - The manager of {subject} is
    - "{subject} is managed by"
    - The director of {subject} is
    - The person who runs {subject} is
    - The name of the manager of {subject} is
P1308:
  labels: [position holder, officeholder]
  kind: person
  phrase: the holder of the office of {subject}
  stem: The holder of the office of {subject} is
  questions:
    - Who holds the office of {subject}?
    - Who is the current holder of the post of {subject}?
    - Who serves as {subject}?
    - Which person holds the position of {subject}?
    - What is the name of the person serving as {subject}?
    - Who has the title of {subject}?
  clozes:
    - The office of {subject} is held by
    - The person who serves as {subject} is
    - The post of {subject} is filled by
    - The current {subject} is
    - The name of the holder of the office of {subject} is
